"""The values that a lambda or a local function depends on, beside its source."""

import dis
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

from pytest_perfparity.snapshot.forms import Atom
from pytest_perfparity.snapshot.naming import is_standard

_CONSTANT_TYPES = (bool, int, float, str, type(None))


def held_values(function: FunctionType) -> Iterator[tuple[str, Any]]:
    code = function.__code__
    yield from _constants_read_by(function)
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        try:
            yield name, cell.cell_contents
        except ValueError:
            yield name, Atom("variable", "not set")
    parameters = code.co_varnames[: code.co_argcount]
    yield from zip(reversed(parameters), reversed(function.__defaults__ or ()), strict=False)
    yield from (function.__kwdefaults__ or {}).items()
    yield from (
        (name, value) for name, value in vars(function).items() if not name.startswith("__")
    )


def _constants_read_by(function: FunctionType) -> Iterator[tuple[str, Any]]:
    """The source `x * SCALE` or `x * DEFAULTS.std` stays the same when the constant changes."""
    is_lambda = function.__code__.co_name == "<lambda>"
    for names in _globals_read_by(function.__code__):
        # A library's wrappers also read its switches and caches, which depend on what ran before.
        if is_lambda or any(name.isupper() and not name.startswith("_") for name in names):
            with suppress(
                Exception
            ):  # a builtin, or an attribute that exists only once training runs
                yield from _first_constant(function.__globals__[names[0]], names)


def _first_constant(value: Any, names: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    for depth in range(1, len(names) + 1):
        if _is_constant(value):
            yield ".".join(names[:depth]), value
            return
        if depth == len(names) or (isinstance(value, ModuleType) and is_standard(value.__name__)):
            return  # sys.argv and os.sep describe the process, not the recipe
        value = getattr(value, names[depth])


@lru_cache(maxsize=4096)
def _globals_read_by(code: CodeType) -> tuple[tuple[str, ...], ...]:
    """Each global that the code reads, followed by the attributes that it reads from there."""
    found: list[list[str]] = []
    is_open = False
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            found.append([instruction.argval])
            is_open = True
        elif is_open and instruction.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            found[-1].append(instruction.argval)
        elif instruction.opname != "EXTENDED_ARG":
            is_open = False
    # A comprehension is code of its own before Python 3.12.
    inner = (
        names
        for part in code.co_consts
        if isinstance(part, CodeType)
        for names in _globals_read_by(part)
    )
    return (*map(tuple, found), *inner)


def _is_constant(value: Any) -> bool:
    if type(value) in (dict, list, tuple, set, frozenset):
        return all(map(_is_constant, value.values() if type(value) is dict else value))
    return isinstance(value, _CONSTANT_TYPES)
