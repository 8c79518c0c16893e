model: examples/models/llama3_8b.json
precision: fp8
cluster:
  gpu: h100
  nodes: 2
  gpus_per_node: 8
parallel:
  tensor: 2
  pipeline: 1
  expert: 1
  sharding: optimizer
train:
  global_batch: 128
  micro_batch: 1
  seq_len: 8192
  recompute: selective
optimizer:
  name: adamw
  lr: 3.0e-4
  weight_decay: 0.1
  warmup_steps: 2000
