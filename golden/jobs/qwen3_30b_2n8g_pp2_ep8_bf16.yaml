# perfparity golden, format 2, compact: the other values are in _defaults.yaml. Change it with: pytest --update-golden
model: examples/models/qwen3_30b.json
parallel:
  expert: 8
  pipeline: 2
train:
  global_batch: 512
  seq_len: 4096
