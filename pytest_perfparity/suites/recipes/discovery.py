"""Finding builders in modules and packages, without calling any."""

import ast
import functools
import inspect
import re
import sys
import tokenize
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from pytest_perfparity.engine.project import Project
from pytest_perfparity.engine.skips import skip_reason
from pytest_perfparity.snapshot.stubs import Stub
from pytest_perfparity.suites.recipes.settings import RecipeSettings

# A top-level `def name(`, `name =` or `name: T =`. A syntax tree would be exact, and take far longer.
_BINDING = re.compile(r"^(?:(?:async +)?def +(\w+)|(\w+) *(?::[^=\n]+)?=(?!=))", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Builder:
    name: str
    build: Callable[..., Any]
    file: str
    line: int


class _Source:
    def __init__(self, file: str | None) -> None:
        try:
            with tokenize.open(file or "") as stream:
                self.text = stream.read()
        except (OSError, SyntaxError, ValueError):
            self.text = ""
        #: The line that last binds each top-level name.
        self.lines: dict[str, int] = {}
        self._definitions: Counter[str] = Counter()
        line, position = 1, 0
        for found in _BINDING.finditer(self.text):
            line, position = line + self.text.count("\n", position, found.start()), found.start()
            self.lines[found[1] or found[2]] = line
            self._definitions[found[1]] += 1

    @functools.cached_property
    def syntax(self) -> ast.Module:
        try:
            return ast.parse(self.text)
        except (SyntaxError, ValueError):
            return ast.parse("")

    def imports(self, name: str) -> bool:
        statements = (node for node in ast.walk(self.syntax) if isinstance(node, ast.ImportFrom))
        return any(
            (alias.asname or alias.name) == name for node in statements for alias in node.names
        )

    def shadowed_line(self, name: str) -> int | None:
        """The line of an earlier `def` of this name, which Python silently replaced."""
        if self._definitions[name] < 2:
            return None
        lines = [
            node.lineno
            for node in self.syntax.body
            if isinstance(node, ast.FunctionDef)
            and node.name == name
            and not any(
                ast.unparse(decorator).endswith("overload") for decorator in node.decorator_list
            )
        ]
        return lines[0] if len(lines) > 1 else None


class Discovery:
    def __init__(
        self, settings: RecipeSettings, project: Project, is_excluded: Callable[[str], bool]
    ) -> None:
        self._settings = settings
        self._project = project
        self._is_excluded = is_excluded
        self._visited: set[str] = set()
        self._found: dict[tuple[str, int], Builder] = {}
        self._others: dict[tuple[str, int], Builder] = {}
        self.errors: list[str] = []
        self.name_errors: list[str] = []
        self.unimported: list[str] = []
        #: Functions that look like builders and miss `match`.
        self.near_misses: list[str] = []

    def builders(self) -> list[Builder]:
        for name in self._settings.modules:
            self._visit(name, None)
        self._report_near_misses()
        return list(self._found.values())

    def _visit(self, name: str, location: Path | None) -> None:
        if name in self._visited:
            return
        self._visited.add(name)
        try:
            module = self._project.import_module(name)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            self._failed_import(name, location, error)
            return
        self._read(module)
        for child, path in _children(getattr(module, "__path__", ())):
            if "." in child:
                self._report_unimportable(path)
            else:
                self._visit(f"{name}.{child}", path)

    def _report_unimportable(self, location: Path) -> None:
        for name, file, line in self._names_in_source(location):
            self.name_errors.append(
                f"{file}:{line}: {name} cannot be imported, because {location.name} has a dot in its name; "
                "rename it, or list the builder in `exclude`"
            )

    def _names_in_source(self, location: Path | None) -> Iterator[tuple[str, str, int]]:
        for file in _files_below(location):
            for name, line in _Source(str(file)).lines.items():
                if (
                    fnmatchcase(name, self._settings.match)
                    and name[0] != "_"
                    and not self._is_excluded(name)
                ):
                    yield name, self._project.relative(file), line

    def _read(self, module: ModuleType) -> None:
        source = _Source(getattr(module, "__file__", None))
        file = self._project.relative(getattr(module, "__file__", None) or module.__name__)
        for name, value in list(vars(module).items()):
            if (
                name.startswith("_")
                or not _is_function(value)
                or self._is_reexport(name, value, source)
            ):
                continue
            matches = fnmatchcase(name, self._settings.match)
            if matches and self._is_excluded(name):
                continue
            line = source.lines.get(name, 0)
            builder = (
                Builder(name, value, file, line) if line else located(name, value, self._project)
            )
            kept = self._found if matches else self._others
            if line or (name, id(value)) not in kept:
                kept[name, id(value)] = builder
            if matches and (earlier := source.shadowed_line(name)):
                self.name_errors.append(
                    f"{file}:{line}: {name} is also defined at {file}:{earlier}; rename one"
                )

    def _is_reexport(self, name: str, value: Any, source: _Source) -> bool:
        home = getattr(value, "__module__", None) or ""
        if any(f"{home}.".startswith(f"{root}.") for root in self._settings.modules):
            return False
        # Not every function from elsewhere was imported: a factory or a decorator may have made it here.
        return name not in source.lines and (
            getattr(sys.modules.get(home), name, None) is value or source.imports(name)
        )

    def _report_near_misses(self) -> None:
        returned = {_return_type(builder.build) for builder in self._found.values()} - {
            "",
            "None",
            "Any",
        }
        for other in self._others.values():
            kind = _return_type(other.build)
            if (
                kind in returned
                and needs_no_argument(other.build)
                and not self._is_excluded(other.name)
            ):
                self.near_misses.append(other.name)
                self.name_errors.append(
                    f"{other.file}:{other.line}: malformed name {other.name}: it returns {kind} as the builders do, "
                    f"but does not match {self._settings.match}; rename it, make it private, or list it in `exclude`"
                )

    def _failed_import(self, name: str, location: Path | None, error: BaseException) -> None:
        if skip_reason(error, self._settings.common.skip, None) is None:
            self.errors.append(self._project.failure(f"importing {name}", error))
            return
        self.unimported.append(name)

        def fail_as_the_import_did() -> None:
            raise error

        # Its cases are read from the source, so that each is skipped by name and keeps its golden.
        for case, file, line in self._names_in_source(location or _location_of(name)):
            self._found[case, id(error)] = Builder(case, fail_as_the_import_did, file, line)


def located(name: str, build: Callable[..., Any], project: Project) -> Builder:
    function: Any = build
    while isinstance(function, functools.partial):
        function = function.func
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None:
        return Builder(name, build, project.settings.file.name, 0)
    return Builder(name, build, project.relative(code.co_filename), code.co_firstlineno)


def _is_function(value: object) -> bool:
    return callable(value) and not issubclass(type(value), type | ModuleType | Stub)


def _children(folders: Iterable[str]) -> Iterator[tuple[str, Path]]:
    """The modules and packages in these folders. pkgutil would pass over a folder without `__init__.py`."""
    for folder in map(Path, folders):
        for path in sorted(folder.iterdir()) if folder.is_dir() else ():
            is_code = any(path.rglob("*.py")) if path.is_dir() else path.suffix == ".py"
            name = path.name.removesuffix(".py")
            if is_code and not name.startswith(("__", ".")) and name != "conftest":
                yield name, path


def _location_of(module: str) -> Path | None:
    """Where a module's source is, found without importing its packages."""
    top, *below = module.split(".")
    spec = find_spec(top)
    if spec and not below and not spec.submodule_search_locations:
        return Path(spec.origin or "")
    for folder in (spec and spec.submodule_search_locations) or ():
        path = Path(folder, *below)
        for candidate in (path, path.with_suffix(".py")):
            if candidate.exists():
                return candidate
    return None


def _files_below(location: Path | None) -> list[Path]:
    return (
        []
        if location is None
        else sorted(location.rglob("*.py"))
        if location.is_dir()
        else [location]
    )


def _return_type(function: object) -> str:
    try:
        annotation = getattr(function, "__annotations__", {}).get("return")
    except Exception:  # annotations are evaluated on demand from Python 3.14 on
        return ""
    text = annotation.__name__ if type(annotation) is type else str(annotation)
    return re.sub(r"\w+\.|^<class |['\">]", "", text)


def needs_no_argument(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind()
    except (TypeError, ValueError):
        return False
    return True
