import argparse
import collections
import dataclasses
import datetime
import decimal
import enum
import functools
import logging
import operator
import re
import signal
import threading
import types
import typing
import urllib.parse
import uuid
from pathlib import Path

import attrs
import fiddle
import ml_collections
import numpy as np
import pydantic
import pytest
import yaml
from omegaconf import OmegaConf
from snapshots import snapshot, tree

from pytest_perfparity import register
from pytest_perfparity.core.errors import UserError
from pytest_perfparity.goldens.file_format import golden_text, parse_golden
from pytest_perfparity.snapshot.config_copy import private_copy
from pytest_perfparity.snapshot.diff import differences


@dataclasses.dataclass
class Box:
    x: object = None
    _private: int = dataclasses.field(default=0, repr=False, compare=False)

    def __eq__(self, other):
        return True

    def to_dict(self):
        return {}

    def method(self):
        return self.x


@dataclasses.dataclass
class Moved:
    x: object = None
    _private: int = 0


@dataclasses.dataclass(slots=True)
class Slotted:
    x: int


class Mangled:
    __slots__ = ("__x", "unset")

    def __init__(self, x):
        self.__x = x


@attrs.define
class Attrs:
    x: int = attrs.field(eq=False, repr=False)


class Pydantic(pydantic.BaseModel, extra="allow"):
    x: int = pydantic.Field(1, exclude=True)
    _private: int = pydantic.PrivateAttr(0)


class AttrDict(dict):
    pass


class Text(str):
    pass


class Kind(enum.IntEnum):
    A = 1
    B = 2


class Flags(enum.Flag):
    A = enum.auto()
    B = enum.auto()


Pair = collections.namedtuple("Pair", "a b")


def gelu(x, k=0):
    return x


def silu(x, k=0):
    return x


def changed(value, **attributes):
    for name, member in attributes.items():
        setattr(value, name, member)
    return value


def with_class_default(value):
    return type("Config", (), {"lr": value})()


def cycle(n):
    node = {"n": n}
    node["self"] = [node]
    return node


def scaled(scale):
    def init(x):
        return x * scale

    return init


def branch(wide):
    if wide:

        def init(x):
            return x * 2
    else:

        def init(x):
            return x

    return init


def callable_object(scale):
    class Init:
        def __call__(self, x):
            return x * scale

    return Init()


def with_nested_class(value):
    class Config:
        class Optimizer:
            lr = value

    return Config()


def with_class_variable(value):
    class Model(pydantic.BaseModel):
        lr: typing.ClassVar[int] = value

    return Model()


def wrapped(scale):
    return functools.wraps(gelu)(scaled(scale))


# Each gives a fresh value for 0 and a different one for 1, then the path at which they differ.
CHANGES = {
    "bool and int": (lambda n: (True, 1)[n], "v"),
    "int and float": (lambda n: [(1, 1.0)[n]], "v[0]"),
    "signed zero": (lambda n: (0.0, -0.0)[n], "v"),
    "nan": (lambda n: float(("nan", "inf")[n]), "v"),
    "huge int": (lambda n: 10**5000 + n, "v"),
    "tuple and list": (lambda n: (tuple, list)[n]("ab"), "v"),
    "tuple item": (lambda n: (0.9, n), "v[1]"),
    "set": (lambda n: {"q", "k", n, None}, "v"),
    "set of true": (lambda n: {(1, True)[n]}, "v"),
    "frozenset": (lambda n: (set, frozenset)[n]("ab"), "v"),
    "none and absent": (lambda n: ({"a": None}, {})[n], "v.a"),
    "dotted key": (lambda n: {"a.b": n}, 'v["a.b"]'),
    "int key": (lambda n: {3: n}, "v[3]"),
    "reserved key": (lambda n: {"__items__": n}, "v.__items__"),
    "undeclared attribute": (lambda n: changed(Box(), typo=n), "v.typo"),
    "private field": (lambda n: Box(_private=n), "v._private"),
    "moved class": (lambda n: (Box, Moved)[n](), "v.__class__"),
    "class attribute": (with_class_default, "v.lr"),
    "static class attribute": (lambda n: with_class_default(staticmethod((min, max)[n])), "v.lr"),
    "function in the class body": (lambda n: with_class_default((gelu, silu)[n]), "v.lr"),
    "nested class": (with_nested_class, "v.Optimizer.lr"),
    "pydantic class variable": (with_class_variable, "v.lr"),
    "attribute of a UserDict": (
        lambda n: changed(collections.UserDict(a=1), b=n),
        "v.__attributes__.b",
    ),
    "attribute of a partial": (lambda n: changed(functools.partial(gelu), b=n), "v.b"),
    "attribute of an array": (lambda n: changed(np.zeros(1).view(np.recarray), unit=n), "v.unit"),
    "attribute of an exception": (lambda n: changed(ValueError(), code=n), "v.code"),
    "instance of a local class": (callable_object, "v.__call__.scale"),
    "lone surrogate": (lambda n: f"a\udc80{n}", "v"),
    "parsed url": (lambda n: urllib.parse.urlparse(f"s3://bucket/{n}"), "v"),
    "setting after a secret": (lambda n: f"HF_TOKEN=abcdefgh;TP={n} run", "v"),
    "override after a secret": (lambda n: f"db.password=abcdefgh,lr={n}", "v"),
    "flag after a secret flag": (lambda n: ["--use-secret", f"--tp{n}"], "v[1]"),
    "container in a url": (lambda n: f"abfss://data{n}@account/x", "v"),
    "image in a url": (lambda n: f"docker://nemo:{n}@sha256:0", "v"),
    "port in a url": (lambda n: f"https://host:{n}/@user", "v"),
    "slots": (Slotted, "v.x"),
    "mangled slot": (Mangled, "v._Mangled__x"),
    "attrs": (Attrs, "v.x"),
    "pydantic field": (lambda n: Pydantic(x=n), "v.x"),
    "pydantic extra": (lambda n: Pydantic(more=n), "v.more"),
    "pydantic private": (lambda n: changed(Pydantic(), _private=n), "v._private"),
    "pydantic url": (lambda n: pydantic.AnyUrl(f"s3://bucket/{n}"), "v"),
    "namedtuple": (lambda n: Pair(1, n), "v.b"),
    "namespace": (lambda n: types.SimpleNamespace(a=n), "v.a"),
    "argparse": (lambda n: argparse.Namespace(a=n), "v.a"),
    "omegaconf": (
        lambda n: OmegaConf.create({"a": {"b": [1, n]}, "c": "???", "d": None}),
        "v.a.b[1]",
    ),
    "interpolation": (
        lambda n: OmegaConf.create({"a": 1, "b": 1, "c": ("${a}", "${b}")[n]}),
        "v.c",
    ),
    "structured omegaconf": (lambda n: OmegaConf.structured(Slotted(n)), "v.x"),
    "ml-collections": (lambda n: ml_collections.ConfigDict({"a": {"b": n}}), "v.a.b"),
    "frozen ml-collections": (lambda n: ml_collections.FrozenConfigDict({"a": {"b": n}}), "v.a.b"),
    "field reference": (
        lambda n: ml_collections.ConfigDict({"a": ml_collections.FieldReference(n) * 2}),
        "v.a",
    ),
    "fiddle": (lambda n: fiddle.Config(gelu, x=fiddle.Partial(silu, k=n)), "v.x.k"),
    "generated class": (lambda n: dataclasses.make_dataclass("Builds", [("lr", int, n)]), "v.lr"),
    "default factory": (
        lambda n: collections.defaultdict((int, list)[n]),
        "v.__attributes__.default_factory",
    ),
    "attribute of a dict": (lambda n: changed(AttrDict(a=1), b=n), "v.__attributes__.b"),
    "mapping proxy": (lambda n: types.MappingProxyType({"a": n}), "v.a"),
    "deque": (lambda n: collections.deque([1], maxlen=n + 1), "v.maxlen"),
    "str subclass": (lambda n: (str, Text)[n]("a"), "v"),
    "enum": (lambda n: Kind(n + 1), "v"),
    "enum and its value": (lambda n: (Kind.A, 1)[n], "v"),
    "enum's value": (lambda n: enum.Enum("Dtype", {"FP8": n}, module="acme").FP8, "v"),
    "flags": (lambda n: (Flags.A, Flags.A | Flags.B)[n], "v"),
    "signal": (lambda n: (signal.SIGTERM, signal.SIGINT)[n], "v"),
    "text that reads as an atom": (lambda n: (Path("a"), "<path a>")[n], "v"),
    "date": (lambda n: datetime.date(2026, 1, n + 1), "v"),
    "time zone": (lambda n: datetime.datetime(2026, 1, 1, tzinfo=(None, datetime.UTC)[n]), "v"),
    "timedelta": (lambda n: datetime.timedelta(microseconds=n), "v"),
    "decimal": (lambda n: decimal.Decimal(("1.0", "1.00")[n]), "v"),
    "uuid": (lambda n: uuid.UUID(int=n), "v"),
    "regex flags": (lambda n: re.compile("a", (0, re.IGNORECASE)[n]), "v"),
    "bytes": (lambda n: bytes([n]), "v"),
    "long bytes": (lambda n: bytes(999) + bytes([n]), "v"),
    "range": (lambda n: range(n + 1), "v.stop"),
    "logger": (lambda n: logging.getLogger(f"acme{n}"), "v"),
    "annotation": (lambda n: (list[int], typing.Literal["a"])[n], "v"),
    "dtype": (lambda n: np.dtype(("float16", "float32")[n]), "v"),
    "numpy scalar": (np.float32, "v"),
    "numpy scalar's type": (lambda n: (np.int32, np.int64)[n](1), "v.__class__"),
    "array": (lambda n: np.array([[1, n]]), "v.values[0][1]"),
    "large array": (lambda n: np.where(np.arange(5000) == 2500, n, 0), "v.sha256"),
    "masked array": (lambda n: np.ma.array([1], mask=[n]), "v.values[0]"),
    "ufunc": (lambda n: (np.sin, np.cos)[n], "v"),
    "cycle": (cycle, "v.n"),
    "class": (lambda n: (Box, Moved)[n], "v"),
    "function": (lambda n: (gelu, silu)[n], "v"),
    "builtin": (lambda n: (min, max)[n], "v"),
    "bound method": (lambda n: Box(n).method, "v.self.x"),
    "partial": (lambda n: functools.partial(gelu, k=n), "v.keywords.k"),
    "closure": (scaled, "v.scale"),
    "closures of one name": (branch, "v"),
    "wrapper": (wrapped, "v.scale"),
    "lambdas on one line": (lambda n: (lambda x: x + 1, lambda x: x * 2)[n], "v"),
    "lambda in a lambda": (lambda n: (lambda: lambda x: x + 1, lambda: lambda x: x * 2)[n](), "v"),
    "constant lambdas": (lambda n: (lambda: 1, lambda: True)[n], "v"),
    "lambda default": (lambda n: lambda x, k=n: x * k, "v.k"),
    "itemgetter": (operator.itemgetter, "v.args[0]"),
}


@pytest.mark.parametrize(("make", "path"), CHANGES.values(), ids=CHANGES)
def test_a_change_shows_at_its_path_and_nothing_else_does(make, path):
    before, again, after = (snapshot(make(n)).tree for n in (0, 0, 1))
    assert golden_text(before) == golden_text(again) != golden_text(after)
    assert differences(yaml.safe_load(golden_text(before)), again) == ()
    assert differences(parse_golden(golden_text(before), "golden"), again) == ()
    assert golden_text(snapshot(private_copy(make(0))).tree) == golden_text(before)
    assert [difference.path for difference in differences(before, after)] == [path]


@pytest.mark.parametrize(
    "keys", [(1, "1"), (1, True), (1, 1.0), (None, "None"), ((1, 2), "(1, 2)"), (Kind.A, 1)]
)
def test_keys_that_python_or_yaml_confuse_differ(keys):
    assert len(differences(*(tree({key: 0}) for key in keys))) == 2


def test_order_does_not_matter():
    assert golden_text(tree({"a": {1, "b", 2.5}, 2: 0})) == golden_text(
        tree({2: 0, "a": {2.5, "b", 1}})
    )


@pytest.mark.parametrize(
    "make", [object, threading.Lock, lambda: iter([]), lambda: eval("lambda: 1")]
)
def test_a_value_with_no_stable_form_names_its_path_and_the_remedies(make):
    with pytest.raises(UserError, match=r"v\.x\[0\].*no stable form.*`ignore`.*register"):
        tree(Box([make()]))
    assert tree(Box([make()]), ignore=["v.x"]) == {"__class__": f"{__name__}.Box", "_private": 0}


def test_a_registered_class_and_its_subclasses_take_the_given_form():
    class Pool:
        def __init__(self, size):
            self.size, self.lock = size, threading.Lock()

    register(Pool, lambda pool: {"size": pool.size})
    assert tree(type("Sub", (Pool,), {})(3))["size"] == 3


def test_limits_are_refused_by_name():
    deep, wide = [], [0] * 1000
    for _ in range(200):
        deep = [deep]
    with pytest.raises(UserError, match="deeper than the limit"):
        tree(deep)
    with pytest.raises(UserError, match="more than the limit"):
        tree([[wide] * 1000] * 1000)


def test_ignored_items_keep_their_place_and_globs_are_counted():
    taken = snapshot({"a": [1, 2, 3], "wandb_id": 1}, ignore=["v.a[1]", "**.wandb_*", "nothing"])
    assert taken.tree == {"v": {"a": [1, "<ignored item>", 3]}}
    assert taken.ignored == {"v.a[1]", "**.wandb_*"}
