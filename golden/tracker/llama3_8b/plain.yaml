# perfparity golden, format 2. Change it with: pytest --update-golden
flops: 53970627761012736
