# perfparity golden, format 1. Change it with: pytest --update-golden
flops: 176097954103296
