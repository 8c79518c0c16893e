model: ../models/qwen3_30b.json
workloads:
  plain: { batch: 512, seq_len: 4096, layout: { dp: 8, ep: 8 } }
  packed: { packs: [[2048, 1024, 1024], [4096]], layout: { pp: 2, vpp: 4, dp: 2 } }
