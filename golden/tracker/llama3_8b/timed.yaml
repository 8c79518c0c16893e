# perfparity golden, format 2. Change it with: pytest --update-golden
flops: 53970627761012736
gpus: 8
mfu: 0.5204516484249962
tflops_per_s_per_gpu: 514.9869061165338
tokens_per_s_per_gpu: 10005.496183206107
