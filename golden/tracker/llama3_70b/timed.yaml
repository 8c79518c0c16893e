# perfparity golden, format 2. Change it with: pytest --update-golden
flops: 942087950957543424
gpus: 64
mfu: 0.3646158248301186
tflops_per_s_per_gpu: 721.5747173388047
tokens_per_s_per_gpu: 1606.2745098039218
