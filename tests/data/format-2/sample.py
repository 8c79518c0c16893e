"""A value of every kind that capture spells in a way of its own."""

import argparse
import collections
import dataclasses
import datetime
import decimal
import enum
import functools
import operator
import os
import pathlib
import re
import signal
import types
import typing

import attrs
import numpy as np
import pydantic
import pytest
from omegaconf import OmegaConf

SCALE = 2


@dataclasses.dataclass
class Section:
    _SCALE = 4
    size: int = 1
    _private: float = -0.0
    shared: typing.ClassVar[str] = "class level"


@attrs.define
class Attrs:
    size: int = 2


class Model(pydantic.BaseModel):
    size: int = 3


class Kind(enum.Enum):
    PLAIN = "plain"
    PAIR = (1, 2)


class Flags(enum.IntFlag):
    A = 1
    B = 2


class Pair(typing.NamedTuple):
    first: int
    second: int


def scaled(scale):
    def init(x):
        return x * scale

    return init


def standard_config():
    os.environ["NCCL_ALGO"] = "Ring"
    section = Section()
    section.undeclared = section
    return {
        "scalars": [None, True, 1, 1e-5, float("nan"), float("-inf"), 2**70, 1j],
        "texts": ["no", "1e-5", "two\nlines", "<path not>", "é\u2028", f"{pathlib.Path.cwd()}/logs"],
        "keys": {1: 0, "1": 0, False: 0, None: 0, (1, 2): 0, Kind.PLAIN: 0, "__class__": 0, "a.b": 0},
        "containers": [(), (1,), {2, "b", "a"}, frozenset({1}), [], {}, collections.deque([1]), range(3)],
        "mappings": [
            collections.defaultdict(list, a=1),
            collections.OrderedDict(b=1, a=2),
            types.MappingProxyType({"a": 1}),
        ],
        "objects": [section, Pair(1, 2), types.SimpleNamespace(a=1), argparse.Namespace(a=1)],
        "enums": [Kind.PLAIN, Kind.PAIR, Flags.A | Flags.B, signal.SIGTERM, re.IGNORECASE],
        "atoms": [pathlib.Path("a/b"), re.compile("a", re.IGNORECASE), b"\x00", bytes(300), decimal.Decimal("1.0")],
        "times": [datetime.date(2026, 1, 2), datetime.datetime(2026, 1, 2, tzinfo=datetime.UTC), datetime.timedelta(1)],
        "types": [int, pathlib.Path, Section, list[int], int | None, os],
        "functions": [scaled, scaled(0.02), functools.partial(max, key=abs), operator.itemgetter(1), str.lower],
        "lambdas": [lambda: 0, lambda x, k=2: f"{x['a']:>{k}}", lambda xs: [x * SCALE for x in xs]],
        "hf_token": "not stored",
        "url": "https://user:not-stored@example.com/x",
        "ignored": object(),
        "items": [1, object(), 3],
    }


def libraries_config():
    arrays = [np.float32(0.5), np.dtype("int8"), np.arange(2), np.arange(300), np.tanh]
    objects = [Attrs(), Model(), OmegaConf.create({"a": [1], "b": "${a}"})]
    return {"objects": objects, "numpy": arrays, "waived": 1, "sections": [Section(), Section(size=2), Section()]}


def legacy(case):
    return libraries_config() | {"waived": 2} if case.fields["kind"] == "libraries" else pytest.skip("new")


def rule(config, case):
    if os.environ.get("FAILING"):
        yield "objects[0]", "a finding"


def flops(case):
    return {"flops": 6 * 10**18 * case.seq_len, "mfu": 0.5}
