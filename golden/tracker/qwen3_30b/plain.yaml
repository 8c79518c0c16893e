# perfparity golden, format 1. Change it with: pytest --update-golden
flops: 48247669738438656
