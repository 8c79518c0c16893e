model: examples/models/qwen3_30b.json
precision: bf16
cluster:
  gpu: h100
  nodes: 2
  gpus_per_node: 8
parallel:
  tensor: 1
  pipeline: 2
  expert: 8
  sharding: optimizer
train:
  global_batch: 512
  micro_batch: 1
  seq_len: 4096
  recompute: selective
optimizer:
  name: adamw
  lr: 3.0e-4
  weight_decay: 0.1
  warmup_steps: 2000
