# perfparity golden, format 2. Change it with: pytest --update-golden
flops: 1413742608777216
