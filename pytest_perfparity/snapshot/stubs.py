"""Stand-ins for packages that need a GPU, so that recipes import and build the same everywhere."""

import sys
from abc import ABCMeta
from collections.abc import Iterator, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import FunctionType, ModuleType
from typing import Any

# High enough to satisfy the "at least version X" guards that packages run at import.
STUB_VERSION = "999.0.0"


def stub_modules(*names: str) -> None:
    """Make these modules, and everything below them, import as stand-ins, installed or not.

    Call it from the `setup` hook. Any name in a stubbed module can be imported, called, subclassed,
    subscripted or used as a decorator. A config that holds one is captured with its name and arguments.
    """
    if not all(
        isinstance(name, str) and all(map(str.isidentifier, name.split("."))) for name in names
    ):
        raise TypeError(
            f'stub_modules takes module names, as in stub_modules("triton"); got {names!r}'
        )
    finder = _StubFinder(names)
    finder.forget_imported()
    sys.meta_path.insert(0, finder)


def stubbed_modules() -> list[str]:
    return sorted({name for finder in _finders() for name in finder.names})


def remove_stubs() -> None:
    for finder in _finders():
        sys.meta_path.remove(finder)
        finder.forget_imported()


def _is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def _is_decorating(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """A function or class that is being decorated is not bound to its name yet. One that is bound is an argument."""
    if len(args) != 1 or kwargs or not isinstance(args[0], FunctionType | type) or is_stub(args[0]):
        return False
    bound: Any = sys.modules.get(args[0].__module__)
    for name in args[0].__qualname__.split("."):
        bound = getattr(bound, name, None)
    return bound is not args[0] and args[0].__name__ != "<lambda>"


def is_stub(value: object) -> bool:
    """True for a name taken from a stubbed module, but not for a real class derived from one."""
    return isinstance(value, StubType) and "__stub__" in vars(value)


def _make_stub(module: str, qualname: str) -> "StubType":
    namespace = {"__module__": module, "__qualname__": qualname, "__stub__": {}}
    return StubType(qualname.rpartition(".")[2], (Stub,), namespace)


class StubType(ABCMeta):
    """The type of every name in a stubbed module. Each is a class, so that it can be subclassed."""

    def __getattr__(cls, name: str) -> Any:
        if _is_dunder(name) or not is_stub(cls):
            raise AttributeError(name)
        # Not as attributes, which capture would see: a golden must not depend on what another recipe read.
        members = vars(cls)["__stub__"]
        if name not in members:
            members[name] = _make_stub(cls.__module__, f"{cls.__qualname__}.{name}")
        return members[name]

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        if is_stub(cls) and _is_decorating(args, kwargs):
            return args[0]
        return super().__call__(*args, **kwargs)

    def __getitem__(cls, key: object) -> "StubType":
        is_lookup = is_stub(cls) and isinstance(key, str | int)  # else a generic's parameter
        return _make_stub(cls.__module__, f"{cls.__qualname__}[{key!r}]") if is_lookup else cls

    def __iter__(cls) -> Iterator[Any]:
        return iter(())  # without it, __getitem__ would make iteration endless


class Stub(metaclass=StubType):
    """What calling a stub returns. It keeps its arguments: they are part of the config."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        vars(self).update(kwargs)
        if args:
            vars(self)["args"] = args

    def __init_subclass__(cls, **_: Any) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        # It keeps its owner, or `Recipe(margin=1).forward` would lose the margin.
        return getattr(type(self), name)(__owner__=self)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if (owner := vars(self).get("__owner__")) is not None:  # as in `recipe.forward.margin = 1`
            setattr(owner, type(self).__name__, self)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return args[0] if _is_decorating(args, kwargs) else type(self)(self, *args, **kwargs)

    def __getitem__(self, key: object) -> Any:
        return self(key=key)

    def __iter__(self) -> Iterator[Any]:
        return iter(())

    def __enter__(self) -> "Stub":
        return self

    def __exit__(self, *_: object) -> None:
        pass


class StubModule(ModuleType):
    __version__ = STUB_VERSION

    def __getattr__(self, name: str) -> Any:
        if _is_dunder(name):
            raise AttributeError(name)
        member = _make_stub(self.__name__, name)
        setattr(self, name, member)
        return member

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # Importing `package.name` replaces the attribute `name`, which callers may take for a function.
        package, _, name = self.__name__.rpartition(".")
        return _make_stub(package, name)(*args, **kwargs)


class _StubFinder(MetaPathFinder, Loader):
    def __init__(self, names: Sequence[str]) -> None:
        self.names = names

    def covers(self, module: str) -> bool:
        return any(module == name or module.startswith(name + ".") for name in self.names)

    def forget_imported(self) -> None:
        for module in [module for module in sys.modules if self.covers(module)]:
            del sys.modules[module]

    def find_spec(
        self, fullname: str, path: object = None, target: object = None
    ) -> ModuleSpec | None:
        return ModuleSpec(fullname, self, is_package=True) if self.covers(fullname) else None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return StubModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


def _finders() -> list[_StubFinder]:
    return [finder for finder in sys.meta_path if isinstance(finder, _StubFinder)]
