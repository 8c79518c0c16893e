"""Names of classes and functions that are the same under every supported Python."""

import sys
from typing import Any

_PUBLIC_MODULES = {
    "posixpath": "os.path",
    "ntpath": "os.path",
    "genericpath": "os.path",
    "posix": "os",
}


def qualified_name(value: Any) -> str:
    owner = getattr(
        value, "__objclass__", value
    )  # a method of a built-in type has no module of its own
    module = getattr(owner, "__module__", None) or "builtins"
    name = getattr(value, "__qualname__", None) or value.__name__
    if module == "builtins":
        return str(name)
    if is_standard(module):
        # Python moves things between private modules: pathlib.Path is pathlib._local.Path in 3.13.
        module = _PUBLIC_MODULES.get(module) or module.lstrip("_").partition("._")[0]
    return f"{module}.{name}"


def is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names


def is_importable(value: Any) -> bool:
    """True if its qualified name leads back to this very object."""
    found: Any = sys.modules.get(getattr(value, "__module__", None) or "")
    for part in str(getattr(value, "__qualname__", None) or getattr(value, "__name__", "<>")).split(
        "."
    ):
        found = getattr(found, part, None)
    return getattr(found, "__func__", found) is value
