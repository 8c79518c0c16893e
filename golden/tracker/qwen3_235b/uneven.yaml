# perfparity golden, format 1. Change it with: pytest --update-golden
flops: 1241806024596258816
