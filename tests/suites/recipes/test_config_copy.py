import collections
import threading
from dataclasses import dataclass, field
from types import SimpleNamespace

import pydantic
from omegaconf import OmegaConf

from pytest_perfparity import assert_parity
from pytest_perfparity.suites.recipes.config_copy import private_copy

AUTO = object()


class Model(pydantic.BaseModel):
    sizes: list = [1]


@dataclass
class Config:
    tp: int = 1
    mode: object = AUTO
    lock: object = field(default_factory=threading.Lock)
    parts: tuple = field(
        default_factory=lambda: (
            SimpleNamespace(sizes=[1]),
            Model(),
            OmegaConf.create({"sizes": [1]}),
            collections.OrderedDict(a=SimpleNamespace(sizes=[1])),
        )
    )

    def __getstate__(self):
        return {}


def test_a_copy_is_whole_and_shares_nothing_that_can_be_changed():
    config = Config(tp=2)
    clone = private_copy(config)
    assert (clone.tp, clone.mode, clone.lock) == (2, AUTO, config.lock)
    for part in (*clone.parts[:3], clone.parts[3]["a"]):
        part.sizes.append(2)
    assert_parity(config, Config(tp=2), ignore=["mode", "lock"])
