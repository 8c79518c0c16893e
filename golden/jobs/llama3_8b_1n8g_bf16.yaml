# perfparity golden, format 2, compact: the other values are in _defaults.yaml. Change it with: pytest --update-golden
cluster:
  nodes: 1
