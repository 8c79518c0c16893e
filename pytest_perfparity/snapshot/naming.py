"""Names of classes and functions that are the same under every supported Python."""

import sys
from typing import Any

_PUBLIC_MODULES = {
    "posixpath": "os.path",
    "ntpath": "os.path",
    "genericpath": "os.path",
    "posix": "os",
}

# A flops hook may return `case.layout` or `case.lora`. Stored goldens name these classes by the
# module in which they were first released, so those names are part of the golden format.
_NAMES_IN_GOLDENS = {
    "pytest_perfparity.training.workload.Layout": "pytest_perfparity.workload.spec.Layout",
    "pytest_perfparity.training.workload.Lora": "pytest_perfparity.workload.spec.Lora",
}

# The private values in these packages' classes are their own machinery, never a user's settings.
_LIBRARIES = frozenset(
    {"attr", "attrs", "fiddle", "ml_collections", "omegaconf", "pydantic", "pydantic_core"}
    | {"pydantic_settings", "typing_extensions", "yaml", "ruamel", "tomlkit"}
    | {"flax", "jax", "numpy", "torch", "huggingface_hub", "tokenizers", "transformers"}
)


def qualified_name(value: Any) -> str:
    """Return the dotted name under which a class or function appears in goldens."""
    # A method of a built-in type has no module of its own.
    owner = getattr(value, "__objclass__", value)
    module = getattr(owner, "__module__", None) or "builtins"
    name = getattr(value, "__qualname__", None) or value.__name__
    if module == "builtins":
        return str(name)
    if is_standard(module):
        module = _public_module(module)
    full_name = f"{module}.{name}"
    return _NAMES_IN_GOLDENS.get(full_name, full_name)


def _public_module(module: str) -> str:
    """Return the public name of a standard module.

    Python moves things between private modules: `pathlib.Path` is `pathlib._local.Path` in 3.13.
    """
    if module in _PUBLIC_MODULES:
        return _PUBLIC_MODULES[module]
    public_part, _, _ = module.lstrip("_").partition("._")
    return public_part


def is_standard(module: str) -> bool:
    """Return whether this module is part of Python's standard library."""
    package, _, _ = module.partition(".")
    return package in sys.stdlib_module_names


def is_library(module: str) -> bool:
    """Return whether this module is in the standard library, or in one that configs are made of."""
    package, _, _ = module.partition(".")
    return package in _LIBRARIES or is_standard(module)


def is_importable(value: Any) -> bool:
    """Return whether the value's module and name lead back to this very object."""
    module = getattr(value, "__module__", None) or ""
    name = getattr(value, "__qualname__", None) or getattr(value, "__name__", "<unnamed>")
    found: Any = sys.modules.get(module)
    for part in str(name).split("."):
        found = getattr(found, part, None)
    # Looking up a class method gives a bound method, which wraps the function.
    return getattr(found, "__func__", found) is value
