"""The values that a lambda or a local function depends on, apart from its source."""

import dis
from contextlib import suppress
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

from pytest_perfparity.snapshot.forms import Atom
from pytest_perfparity.snapshot.naming import is_standard

_CONSTANT_TYPES = (bool, int, float, str, type(None))

#: A global and the attributes that are read from it, such as `("DEFAULTS", "init", "std")`.
_DottedName = tuple[str, ...]


def held_values(function: FunctionType) -> dict[str, Any]:
    """Return the function's global constants, closure variables, defaults and attributes."""
    code = function.__code__
    values = _global_constants(function)

    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        try:
            values[name] = cell.cell_contents
        except ValueError:
            values[name] = Atom("variable", "not set")

    # The defaults belong to the last parameters.
    parameters = code.co_varnames[: code.co_argcount]
    defaults = function.__defaults__ or ()
    values.update(zip(reversed(parameters), reversed(defaults), strict=False))
    values.update(function.__kwdefaults__ or {})

    for name, value in vars(function).items():
        if not name.startswith("__"):
            values[name] = value
    return values


def _global_constants(function: FunctionType) -> dict[str, Any]:
    """Return the global constants that the function reads.

    They matter because source such as `x * SCALE` stays the same when the constant changes.
    """
    is_lambda = function.__code__.co_name == "<lambda>"
    constants = {}
    for names in _globals_read_by(function.__code__):
        # A library's wrappers also read its switches and caches, which depend on what ran before.
        # So outside a lambda, only names in upper case count.
        if not is_lambda and not any(map(_is_constant_name, names)):
            continue
        # The lookup fails for a builtin, and for an attribute that exists only during training.
        with suppress(Exception):
            constants.update(_first_constant(function.__globals__[names[0]], names))
    return constants


def _is_constant_name(name: str) -> bool:
    return name.isupper() and not name.startswith("_")


def _first_constant(global_value: Any, names: _DottedName) -> dict[str, Any]:
    """Follow the attributes up to the first constant. Return it by its name, if there is one."""
    value = global_value
    dotted_name = names[0]
    for attribute in names[1:]:
        if _is_constant(value):
            break
        if isinstance(value, ModuleType) and is_standard(value.__name__):
            return {}  # sys.argv and os.sep describe the process, not the recipe.
        value = getattr(value, attribute)
        dotted_name += f".{attribute}"
    if _is_constant(value):
        return {dotted_name: value}
    return {}


@lru_cache(maxsize=4096)
def _globals_read_by(code: CodeType) -> tuple[_DottedName, ...]:
    """Return each global that the code reads, with the attributes that it reads from it."""
    found: list[_DottedName] = []
    follows_global = False
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            found.append((instruction.argval,))
            follows_global = True
        elif follows_global and instruction.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            found[-1] += (instruction.argval,)
        elif instruction.opname != "EXTENDED_ARG":
            follows_global = False

    # Before Python 3.12, a comprehension has a code object of its own.
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            found.extend(_globals_read_by(constant))
    return tuple(found)


def _is_constant(value: Any) -> bool:
    if type(value) is dict:
        return all(map(_is_constant, value.values()))
    if type(value) in (list, tuple, set, frozenset):
        return all(map(_is_constant, value))
    return isinstance(value, _CONSTANT_TYPES)
