# perfparity golden, format 2. Change it with: pytest --update-golden
flops: 48000000000000000000
mfu: 0.5
