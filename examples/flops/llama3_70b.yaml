model: ../models/llama3_70b.json
workloads:
  interleaved: { batch: 256, seq_len: 8192, layout: { tp: 4, pp: 4, vpp: 5, dp: 4 } }
  timed: { batch: 256, seq_len: 8192, layout: { tp: 4, pp: 4, dp: 4 }, step_time: 20.4, gpu: h100, precision: fp8 }
