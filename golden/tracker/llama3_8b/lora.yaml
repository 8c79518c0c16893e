# perfparity golden, format 1. Change it with: pytest --update-golden
flops: 4362174944247808
