"""Builders: the functions that return a recipe's config, and the hook that may list them."""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.engine.project import Project


@dataclass(frozen=True, slots=True)
class Builder:
    """A function that returns one recipe's config, and where it is defined."""

    name: str
    build: Callable[..., Any]
    file: str
    line: int
    #: The module in which discovery found it. A builder that a hook lists has none.
    module: str = ""

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"


def locate_builder(name: str, build: Callable[..., Any], project: Project) -> Builder:
    """Return the builder with the place of its code, looking through partials and decorators."""
    function: Any = build
    while isinstance(function, functools.partial):
        function = function.func
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None:
        return Builder(name, build, file=project.settings.file.name, line=0)
    return Builder(name, build, file=project.relative(code.co_filename), line=code.co_firstlineno)


def call_builders_hook(hook: str, project: Project) -> list[Builder]:
    """Return the builders that the `builders` hook lists."""
    subject = f"the builders hook {hook}"
    with project.wrap_user_errors(subject):
        listed = project.hook(hook)()
    if not isinstance(listed, Mapping):
        raise UserError(f"{subject} must return {{name: builder}}, not a {type(listed).__name__}")

    builders = []
    for name, build in listed.items():
        if not isinstance(name, str) or not callable(build):
            raise UserError(
                f"{subject} must map names to functions that return a config, "
                f"and maps {name!r} to a {type(build).__name__}; wrap it in a lambda"
            )
        builders.append(locate_builder(name, build, project))
    return builders


def needs_no_argument(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind()
    except (TypeError, ValueError):
        return False
    return True
