"""What can be learnt about a module from its files, without importing it."""

import ast
import functools
import re
import tokenize
from collections import Counter
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path

# A top-level `def name(`, `name =` or `name: T =`. A syntax tree would be exact, but far slower.
_BINDING = re.compile(
    r"^(?:(?:async +)?def +(?P<function>\w+)|(?P<variable>\w+) *(?::[^=\n]+)?=(?!=))", re.MULTILINE
)


class ModuleSource:
    """The text of one Python file. A file that cannot be read counts as empty."""

    def __init__(self, file: str | Path | None) -> None:
        self._text = _read_source(file)
        self._definition_counts: Counter[str] = Counter()
        #: For each top-level name, the last line that binds it.
        self.binding_lines: dict[str, int] = {}

        line = 1
        position = 0
        for binding in _BINDING.finditer(self._text):
            line += self._text.count("\n", position, binding.start())
            position = binding.start()
            name = binding["function"] or binding["variable"]
            self.binding_lines[name] = line
            if binding["function"]:
                self._definition_counts[name] += 1

    @functools.cached_property
    def _syntax(self) -> ast.Module:
        try:
            return ast.parse(self._text)
        except (SyntaxError, ValueError):
            return ast.parse("")

    def imports(self, name: str) -> bool:
        """Return whether a `from ... import` statement binds this name."""
        for node in ast.walk(self._syntax):
            if not isinstance(node, ast.ImportFrom):
                continue
            for alias in node.names:
                if (alias.asname or alias.name) == name:
                    return True
        return False

    def shadowed_line(self, name: str) -> int | None:
        """Return the line of an earlier `def` of this name, which Python silently replaced."""
        if self._definition_counts[name] < 2:
            return None
        lines = []
        for node in self._syntax.body:
            if isinstance(node, ast.FunctionDef) and node.name == name and not _is_overload(node):
                lines.append(node.lineno)
        if len(lines) < 2:
            return None
        return lines[0]


def submodules_in(folders: Iterable[str]) -> Iterator[tuple[str, Path]]:
    """Yield the name and path of each module and package in these folders.

    pkgutil would skip a folder without `__init__.py`, and its recipes would go unchecked.
    """
    for folder in map(Path, folders):
        if not folder.is_dir():
            continue
        for path in sorted(folder.iterdir()):
            name = path.name.removesuffix(".py")
            if name.startswith(("__", ".")) or name == "conftest":
                continue
            if _holds_code(path):
                yield name, path


def find_module_path(module: str) -> Path | None:
    """Return a module's file or folder, without importing the packages above it."""
    top_level, *rest = module.split(".")
    spec = find_spec(top_level)
    if spec is None:
        return None
    package_folders = spec.submodule_search_locations or []
    if not rest and not package_folders:
        return Path(spec.origin or "")
    for folder in package_folders:
        path = Path(folder, *rest)
        for candidate in (path, path.with_suffix(".py")):
            if candidate.exists():
                return candidate
    return None


def python_files_at(path: Path) -> list[Path]:
    """Return the file itself, or all Python files below a folder."""
    if path.is_dir():
        return sorted(path.rglob("*.py"))
    return [path]


def _holds_code(path: Path) -> bool:
    if path.is_dir():
        return any(path.rglob("*.py"))
    return path.suffix == ".py"


def _read_source(file: str | Path | None) -> str:
    if file is None:
        return ""
    try:
        with tokenize.open(file) as stream:
            return stream.read()
    except (OSError, SyntaxError, ValueError):
        return ""


def _is_overload(function: ast.FunctionDef) -> bool:
    return any(ast.unparse(decorator).endswith("overload") for decorator in function.decorator_list)
