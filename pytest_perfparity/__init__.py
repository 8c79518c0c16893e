"""A pytest gate for training recipes, FLOP formulas and measured runs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pytest_perfparity.engine.parity import assert_parity
    from pytest_perfparity.snapshot.converters import register
    from pytest_perfparity.snapshot.stubs import stub_modules

__all__ = ["assert_parity", "register", "stub_modules"]

_HOMES = {
    "assert_parity": "engine.parity",
    "register": "snapshot.converters",
    "stub_modules": "snapshot.stubs",
}


def __getattr__(name: str) -> Any:
    # pytest imports this package in every run, so nothing is loaded until it is asked for.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
