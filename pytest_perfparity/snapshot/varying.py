"""Tells from its source whether an expression gives another value in each process.

It follows names to what is assigned to them, and calls into the functions that they name. What it
cannot follow counts as fixed: a wrong guess then fails an update loudly, and hides no change.
"""

import ast
import re
import sys
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pytest_perfparity.snapshot.naming import is_library
from pytest_perfparity.snapshot.source_index import ModuleSource, dotted_name, source_of

_VARYING_NAME = re.compile(
    r"""
    (?:
        time | random | secrets | tempfile | socket | platform | getpass | psutil
      | builtins\.(?:id|hash)
      | datetime\.\w+\.(?:now|utcnow|today)
      | uuid\.(?:uuid[14678]|getnode)
      | os\.(?:getp?pid|urandom|times|uname|getlogin|gete?uid|\w*cpu_count|sched_getaffinity)
      | os\.path\.(?:expanduser|get[acm]time) | pathlib\.Path\.home
      | sys\.(?:executable|prefix|platform|version|version_info)
      | threading\.(?:get_ident|get_native_id|current_thread)
      | multiprocessing\.(?:cpu_count|current_process)
      | numpy\.random
      | torch\.(?:rand\w*|empty|seed|initial_seed)
    )
    (?:\..*)?
    """,
    re.VERBOSE,
)
# Each of these turns a set into something whose order depends on the hash seed.
_KEEPS_ORDER = frozenset(
    {"list", "tuple", "join", "iter", "enumerate", "zip", "map", "filter", "str", "repr"}
)
_DROPS_ORDER = frozenset({"sorted", "set", "frozenset", "len", "min", "max", "any", "all"})
_SET_METHODS = frozenset({"union", "intersection", "difference", "symmetric_difference"})
# Real expressions lead to a handful of definitions. Each further one may mean parsing a file.
_MAX_FOLLOWED = 40


class Code(NamedTuple):
    """An expression or a definition, with what is needed to look up its names."""

    node: ast.AST
    module: ModuleSource
    scope: Mapping[str, list[ast.AST]]

    def at(self, node: ast.AST) -> "Code":
        return Code(node, self.module, self.scope)


def varies(expression: Code) -> bool:
    """Return whether the value depends on a clock, chance, the process, or the order of a set."""
    pending = [expression]
    seen = {expression.node}
    while pending:
        code = pending.pop()
        if _uses_order_of_set(code):
            return True
        for name in _names_read(code.node):
            if _VARYING_NAME.fullmatch(_full_name(name, code)):
                return True
            for definition in _definitions(name, code):
                if definition.node not in seen and len(seen) < _MAX_FOLLOWED:
                    seen.add(definition.node)
                    pending.append(definition)
    return False


def _names_read(node: ast.AST) -> Iterator[str]:
    """Yield the dotted names that running this code reads. For a class, that is creating one."""
    name = dotted_name(node)
    if name:
        yield name
        return
    for child in _parts_that_run(node):
        yield from _names_read(child)


def _parts_that_run(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        is_method = isinstance(node, ast.ClassDef) and isinstance(child, ast.FunctionDef)
        if is_method and getattr(child, "name", "") not in ("__init__", "__post_init__", "__new__"):
            continue
        yield child


def _full_name(name: str, code: Code) -> str:
    """Return the name as it would be imported, or an empty string if the code itself binds it."""
    first, dot, rest = name.partition(".")
    if first in code.scope:
        return ""
    if first in code.module.imports:
        return code.module.imports[first] + dot + rest
    if isinstance(code.node, ast.FunctionDef | ast.ClassDef) and _binds(code.node, first):
        return ""
    return f"builtins.{name}"


def _binds(definition: ast.AST, name: str) -> bool:
    """Return whether a parameter, a variable or a field in this definition has the name."""
    if name not in ("id", "hash"):
        return False  # No other builtin matters.
    for node in ast.walk(definition):
        if isinstance(node, ast.arg) and node.arg == name:
            return True
        if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store):
            return True
    return False


def _definitions(name: str, code: Code, hops: int = 3) -> list[Code]:
    """Return what is assigned to the name, through at most `hops` imports."""
    first, _, _ = name.partition(".")
    if first in code.scope:
        return [code.at(node) for node in code.scope[first]]
    if first not in code.module.imports or hops == 0:
        return []

    # The longest prefix that is a loaded module holds the rest of the name.
    full_name = _full_name(name, code)
    module_name, _, _ = full_name.rpartition(".")
    while module_name and module_name not in sys.modules:
        module_name, _, _ = module_name.rpartition(".")
    if not module_name or is_library(module_name):
        return []
    module = source_of(module_name)
    if module is None:
        return []
    member = full_name.removeprefix(f"{module_name}.")
    return _definitions(member, Code(code.node, module, module.globals), hops - 1)


def _uses_order_of_set(code: Code) -> bool:
    node = code.node
    if isinstance(node, ast.SetComp) or _called_name(node) in _DROPS_ORDER:
        return False
    if any(_is_set(code.at(iterated)) for iterated in _iterated_by(node)):
        return True
    return any(_uses_order_of_set(code.at(child)) for child in _parts_that_run(node))


def _iterated_by(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.Call) and _called_name(node) in _KEEPS_ORDER:
        return node.args
    if isinstance(node, ast.ListComp | ast.GeneratorExp):
        return [generator.iter for generator in node.generators]
    if isinstance(node, ast.List | ast.Tuple):
        return [item.value for item in node.elts if isinstance(item, ast.Starred)]
    if isinstance(node, ast.FormattedValue):
        return [node.value]
    return []


def _is_set(code: Code, hops: int = 4) -> bool:
    node = code.node
    if isinstance(node, ast.Set | ast.SetComp):
        return True
    if _called_name(node) in ("set", "frozenset", *_SET_METHODS):
        return True
    if isinstance(node, ast.BinOp):
        return _is_set(code.at(node.left), hops) or _is_set(code.at(node.right), hops)
    name = dotted_name(node)
    if name and hops > 0:
        return any(_is_set(definition, hops - 1) for definition in _definitions(name, code))
    return False


def _called_name(node: ast.AST) -> str:
    """Return the last part of the name that a call calls, or an empty string."""
    if not isinstance(node, ast.Call):
        return ""
    if isinstance(node.func, ast.Attribute):
        return node.func.attr
    return dotted_name(node.func)
