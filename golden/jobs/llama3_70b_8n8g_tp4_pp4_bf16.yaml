# perfparity golden, format 2, compact: the other values are in _defaults.yaml. Change it with: pytest --update-golden
cluster:
  nodes: 8
model: examples/models/llama3_70b.json
optimizer:
  lr: 0.00015
parallel:
  pipeline: 4
  tensor: 4
