# perfparity golden, format 1. Change it with: pytest --update-golden
figures:
  completed: 512.0
  median_tpot: 0.0141
  median_ttft: 0.212
  total_token_throughput: 61440.0
  tput_per_gpu: 7680.0
