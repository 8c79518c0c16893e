# perfparity golden, format 1. Change it with: pytest --update-golden
flops: 942087950957543424
