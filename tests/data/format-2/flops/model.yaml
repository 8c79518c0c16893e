model: {}
workloads:
  plain: { batch: 1, seq_len: 8 }
