# perfparity golden, format 2. Change it with: pytest --update-golden
flops: 942087950957543424
