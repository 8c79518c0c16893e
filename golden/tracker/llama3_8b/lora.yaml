# perfparity golden, format 2. Change it with: pytest --update-golden
flops: 4353344491487232
