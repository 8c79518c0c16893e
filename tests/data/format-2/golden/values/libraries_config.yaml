# perfparity golden, format 2, compact: the other values are in _defaults.yaml. Change it with: pytest --update-golden
numpy:
  - __class__: numpy.float32
    __value__: 0.5
  - "<dtype int8>"
  - __class__: numpy.ndarray
    shape:
      - 2
    values:
      - 0
      - 1
  - __class__: numpy.ndarray
    sha256: "3b5f74133aec836d856f03516fac756336b23220790207553ddf8dc587d3ebe8"
    shape:
      - 300
  - "<function numpy.tanh>"
objects:
  - __class__: sample.Attrs
    size: 2
  - __class__: sample.Model
    size: 3
  - __class__: omegaconf.DictConfig
    a:
      __class__: omegaconf.ListConfig
      __items__:
        - 1
    b: "${a}"
sections:
  - __class__: sample.Section
  - __class__: sample.Section
    size: 2
  - __class__: sample.Section
waived: 1
