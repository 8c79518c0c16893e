# perfparity golden, format 2. Change it with: pytest --update-golden
flops: 1241806024596258816
