# perfparity golden, format 1. Change it with: pytest --update-golden
flops: 53970627761012736
