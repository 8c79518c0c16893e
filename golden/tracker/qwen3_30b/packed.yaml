# perfparity golden, format 2. Change it with: pytest --update-golden
flops: 176097954103296
