"""A pytest gate for training recipes, FLOP formulas and measured runs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pytest_perfparity.engine.parity import assert_parity
    from pytest_perfparity.snapshot.converters import register
    from pytest_perfparity.snapshot.stubs import stub_modules

__all__ = ["assert_parity", "register", "stub_modules"]

_MODULE_OF = {
    "assert_parity": "engine.parity",
    "register": "snapshot.converters",
    "stub_modules": "snapshot.stubs",
}


def __getattr__(name: str) -> Any:
    # pytest imports this package in every run, so public names are imported only on first use.
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = import_module(f"{__name__}.{_MODULE_OF[name]}")
    return getattr(module, name)
