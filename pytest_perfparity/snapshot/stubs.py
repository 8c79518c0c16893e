"""Stubs for packages that need a GPU, so that recipes import and build the same everywhere."""

import sys
from abc import ABCMeta
from collections.abc import Iterator, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import FunctionType, ModuleType
from typing import Any

# High enough to satisfy the "at least version X" checks that packages run at import.
STUB_VERSION = "999.0.0"


def stub_modules(*names: str) -> None:
    """Make these modules and their submodules import as stubs, whether or not they are installed.

    Call it from the `setup` hook. Any name in a stubbed module can be imported, called, subclassed,
    subscripted or used as a decorator. A stub in a config is captured with its name and arguments.
    """
    if not all(map(_is_module_name, names)):
        raise TypeError(
            f'stub_modules takes module names, as in stub_modules("triton"); got {names!r}'
        )
    finder = _StubFinder(names)
    finder.unload_modules()
    sys.meta_path.insert(0, finder)


def stubbed_modules() -> list[str]:
    """Return the names that are stubbed right now, sorted."""
    names: set[str] = set()
    for finder in _installed_finders():
        names.update(finder.names)
    return sorted(names)


def remove_stubs() -> None:
    """Undo every call of `stub_modules`."""
    for finder in _installed_finders():
        sys.meta_path.remove(finder)
        finder.unload_modules()


def is_stub(value: object) -> bool:
    """Return True for a name from a stubbed module, but not for a real class derived from one."""
    return isinstance(value, StubType) and "__stub__" in vars(value)


def _is_module_name(name: object) -> bool:
    return isinstance(name, str) and all(part.isidentifier() for part in name.split("."))


def _is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def _is_decorator_call(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """Return whether a stub with these arguments is being used as a decorator.

    A function or class that is being decorated is not bound to its name yet. If it is already
    bound, it is an ordinary argument.
    """
    if len(args) != 1 or kwargs:
        return False
    target = args[0]
    if not isinstance(target, FunctionType | type) or is_stub(target):
        return False
    bound: Any = sys.modules.get(target.__module__)
    for name in target.__qualname__.split("."):
        bound = getattr(bound, name, None)
    return bound is not target and target.__name__ != "<lambda>"


def _make_stub(module: str, qualname: str) -> "StubType":
    _, _, name = qualname.rpartition(".")
    namespace = {"__module__": module, "__qualname__": qualname, "__stub__": {}}
    return StubType(name, (Stub,), namespace)


class StubType(ABCMeta):
    """The type of every name in a stubbed module. Each name is a class, so it can be subclassed."""

    def __getattr__(cls, name: str) -> Any:
        if _is_dunder(name) or not is_stub(cls):
            raise AttributeError(name)
        # Members are kept in `__stub__`, where capture does not see them. As class attributes,
        # they would make one recipe's golden depend on what another recipe had read.
        members = vars(cls)["__stub__"]
        if name not in members:
            members[name] = _make_stub(cls.__module__, f"{cls.__qualname__}.{name}")
        return members[name]

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        if is_stub(cls) and _is_decorator_call(args, kwargs):
            return args[0]
        return super().__call__(*args, **kwargs)

    def __getitem__(cls, key: object) -> "StubType":
        if is_stub(cls) and isinstance(key, str | int):
            return _make_stub(cls.__module__, f"{cls.__qualname__}[{key!r}]")
        return cls  # The key is a type parameter, as in `Linear[int]`.

    def __iter__(cls) -> Iterator[Any]:
        return iter(())  # Without this, `__getitem__` would make iteration endless.


class Stub(metaclass=StubType):
    """The result of calling a stub. It keeps its arguments, because they are part of the config."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        vars(self).update(kwargs)
        if args:
            vars(self)["args"] = args

    def __init_subclass__(cls, **_: Any) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        # The attribute keeps its owner. Otherwise `Recipe(margin=1).forward` would lose the margin.
        member_class = getattr(type(self), name)
        return member_class(__owner__=self)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        # After `recipe.forward.margin = 1`, the recipe must keep this `forward`.
        owner = vars(self).get("__owner__")
        if owner is not None:
            setattr(owner, type(self).__name__, self)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if _is_decorator_call(args, kwargs):
            return args[0]
        return type(self)(self, *args, **kwargs)

    def __getitem__(self, key: object) -> Any:
        return self(key=key)

    def __iter__(self) -> Iterator[Any]:
        return iter(())

    def __enter__(self) -> "Stub":
        return self

    def __exit__(self, *_: object) -> None:
        pass


class StubModule(ModuleType):
    """A module in which every name exists, and is a stub."""

    __version__ = STUB_VERSION

    def __getattr__(self, name: str) -> Any:
        if _is_dunder(name):
            raise AttributeError(name)
        member = _make_stub(self.__name__, name)
        setattr(self, name, member)
        return member

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # Importing `package.name` replaces the package's attribute `name` with this module.
        # Other code may still expect that attribute to be a function.
        package, _, name = self.__name__.rpartition(".")
        return _make_stub(package, name)(*args, **kwargs)


class _StubFinder(MetaPathFinder, Loader):
    """The import hook that serves stubs for some modules and their submodules."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names

    def covers(self, module: str) -> bool:
        return any(module == name or module.startswith(name + ".") for name in self.names)

    def unload_modules(self) -> None:
        """Remove the covered modules from `sys.modules`, so that they are imported again."""
        for module in list(sys.modules):
            if self.covers(module):
                del sys.modules[module]

    def find_spec(
        self, fullname: str, path: object = None, target: object = None
    ) -> ModuleSpec | None:
        if not self.covers(fullname):
            return None
        return ModuleSpec(fullname, self, is_package=True)

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return StubModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


def _installed_finders() -> list[_StubFinder]:
    return [finder for finder in sys.meta_path if isinstance(finder, _StubFinder)]
