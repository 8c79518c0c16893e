model: ../models/llama3_8b.json
workloads:
  plain: { batch: 128, seq_len: 8192 }
  packed: { packs: [[4096, 2048, 2048], [8192], [512, 7680], [1000, 3000]], layout: { dp: 2 } }
  lora: { batch: 32, seq_len: 4096, lora: { rank: 16, targets: [q_proj, v_proj] } }
  timed: { batch: 128, seq_len: 8192, layout: { cp: 2, dp: 4 }, step_time: 13.1, gpu: h100, precision: bf16 }
