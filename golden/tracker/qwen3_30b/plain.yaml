# perfparity golden, format 2. Change it with: pytest --update-golden
flops: 48247669738438656
