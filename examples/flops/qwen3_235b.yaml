model: ../models/qwen3_235b.json
workloads:
  # 94 layers do not divide by 8 stages.
  uneven: { batch: 2048, seq_len: 4096, layout: { tp: 2, pp: 8, dp: 16, ep: 32 } }
