# perfparity golden, format 2, compact: the other values are in _defaults.yaml. Change it with: pytest --update-golden
__environ__:
  NCCL_ALGO: Ring
atoms:
  - "<path a/b>"
  - "<regex 'a' IGNORECASE>"
  - "<bytes '\\x00'>"
  - "<bytes sha256 d13d4a8b3b8add19b5970157f09d00c12cbda4fed4d74d8493156523f7069b66>"
  - "<decimal 1.0>"
containers:
  - __class__: tuple
    __items__: []
  - __class__: tuple
    __items__:
      - 1
  - __class__: set
    __items__:
      - a
      - b
      - 2
  - __class__: frozenset
    __items__:
      - 1
  - []
  - {}
  - __class__: collections.deque
    __items__:
      - 1
    maxlen: null
  - __class__: range
    start: 0
    step: 1
    stop: 3
enums:
  - "<enum sample.Kind.PLAIN = 'plain'>"
  - __class__: sample.Kind
    name: PAIR
    value:
      __class__: tuple
      __items__:
        - 1
        - 2
  - "<enum sample.Flags.A|B = 3>"
  - "<enum signal.Signals.SIGTERM>"
  - "<enum re.RegexFlag.IGNORECASE>"
functions:
  - "<function sample.scaled>"
  - __class__: function
    __function__: "<function sample.scaled.<locals>.init: return x * scale>"
    scale: 0.02
  - __class__: functools.partial
    args: []
    func: "<function max>"
    keywords:
      key: "<function abs>"
  - __class__: operator.itemgetter
    args:
      - 1
  - "<function str.lower>"
hf_token: "<redacted>"
items:
  - 1
  - "<ignored item>"
  - 3
keys:
  1: 0
  "1": 0
  "<enum sample.Kind.PLAIN = 'plain'>": 0
  "<key (1, 2)>": 0
  "<key False>": 0
  "<key None>": 0
  "<str __class__>": 0
  a.b: 0
lambdas:
  - "<function lambda: 0>"
  - __class__: function
    __function__: "<function lambda x, k=2: '{:>{}}'.format(x['a'], k)>"
    k: 2
  - __class__: function
    SCALE: 2
    __function__: "<function lambda xs: [x * SCALE for x in xs]>"
mappings:
  - __class__: collections.defaultdict
    __attributes__:
      default_factory: "<class list>"
    a: 1
  - __class__: collections.OrderedDict
    "<order of entries>":
      - b
      - a
    a: 2
    b: 1
  - __class__: mappingproxy
    a: 1
objects:
  - __class__: sample.Section
    undeclared: "<cycle 1 up>"
  - __class__: sample.Pair
    first: 1
    second: 2
  - __class__: types.SimpleNamespace
    a: 1
  - __class__: argparse.Namespace
    a: 1
scalars:
  - null
  - true
  - 1
  - 1.0e-05
  - .nan
  - -.inf
  - 1180591620717411303424
  - "<complex 1j>"
texts:
  - "no"
  - "1e-5"
  - "two\nlines"
  - "<str <path not>>"
  - "é\u2028"
  - "<root>/logs"
times:
  - "<date 2026-01-02>"
  - "<datetime 2026-01-02T00:00:00+00:00>"
  - "<timedelta 1 day, 0:00:00>"
types:
  - "<class int>"
  - "<class pathlib.Path>"
  - "<class sample.Section>"
  - "<type list[int]>"
  - "<type int | None>"
  - "<module os>"
url: "https://<redacted>@example.com/x"
