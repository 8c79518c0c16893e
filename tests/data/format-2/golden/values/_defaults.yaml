# perfparity defaults, format 2. Change it with: pytest --update-golden
classes:
  numpy.ndarray:
    dtype: "<dtype int64>"
  sample.Section:
    "<private class values>":
      _SCALE: 4
    _private: -0.0
    shared: "class level"
    size: 1
root: {}
