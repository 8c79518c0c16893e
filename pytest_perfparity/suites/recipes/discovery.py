"""Finding builders in modules and packages, without calling any."""

import re
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from types import ModuleType
from typing import Any

from pytest_perfparity.engine.case_collector import CaseCollector
from pytest_perfparity.engine.project import Project
from pytest_perfparity.engine.skips import skip_reason
from pytest_perfparity.frameworks.framework import Framework
from pytest_perfparity.snapshot.stubs import Stub
from pytest_perfparity.suites.recipes.builders import Builder, locate_builder, needs_no_argument
from pytest_perfparity.suites.recipes.module_source import (
    ModuleSource,
    find_module_path,
    python_files_at,
    submodules_in,
)
from pytest_perfparity.suites.recipes.settings import RecipeSettings

# Return annotations that say nothing about whether a function is a builder.
_VAGUE_RETURN_TYPES = frozenset({"", "None", "Any"})
# What differs between spellings of one annotation: modules, quotes and `<class ...>`.
_ANNOTATION_NOISE = re.compile(r"\w+\.|^<class |['\">]")


class Discovery:
    """One search of a suite's `modules`. It reports its errors to the collector."""

    def __init__(
        self,
        settings: RecipeSettings,
        match: str,
        project: Project,
        found: CaseCollector,
        framework: Framework | None = None,
    ) -> None:
        self._match = match
        self._framework = framework
        self._settings = settings
        self._project = project
        self._found = found
        self._visited: set[str] = set()
        # The keys are a name and a function's id, so that a re-export is not a second builder.
        self._builders: dict[tuple[str, int], Builder] = {}
        self._other_functions: dict[tuple[str, int], Builder] = {}
        #: The names of functions that look like builders but do not fit `match`.
        self.near_misses: list[str] = []

    def find_builders(self) -> list[Builder]:
        for name in self._settings.modules:
            self._visit(name, path=None)
        self._report_near_misses()
        builders = list(self._builders.values())
        if self._framework and self._framework.builders_share_names:
            return self._with_unique_names(builders)
        return builders

    def _with_unique_names(self, builders: list[Builder]) -> list[Builder]:
        """Put its module before each name that several builders have."""
        uses = Counter(builder.name for builder in builders)
        unique = []
        for builder in builders:
            if uses[builder.name] > 1:
                builder = replace(builder, name=f"{builder.module}/{builder.name}")
            if not self._found.is_excluded(builder.name):
                unique.append(builder)
        return unique

    def _visit(self, name: str, path: Path | None) -> None:
        if name in self._visited:
            return
        self._visited.add(name)
        try:
            module = self._project.import_module(name)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            self._handle_failed_import(name, path, error)
            return

        self._read_module(module)
        for child, child_path in submodules_in(getattr(module, "__path__", ())):
            if "." in child:
                self._report_unimportable(child_path)
            else:
                self._visit(f"{name}.{child}", child_path)

    def _read_module(self, module: ModuleType) -> None:
        module_file = getattr(module, "__file__", None)
        source = ModuleSource(module_file)
        label = self._project.relative(module_file or module.__name__)
        for name, value in list(vars(module).items()):
            if name.startswith("_") or not _is_function(value):
                continue
            if self._is_reexport(name, value, source):
                continue
            if self._framework and not self._framework.is_builder(value):
                continue
            if not fnmatchcase(name, self._match):
                self._keep(self._other_functions, name, value, source, label, module.__name__)
            elif not self._found.is_excluded(name):
                self._keep(self._builders, name, value, source, label, module.__name__)
                self._report_shadowing(name, source, label)

    def _keep(
        self,
        kept: dict[tuple[str, int], Builder],
        name: str,
        function: Callable[..., Any],
        source: ModuleSource,
        file: str,
        module: str,
    ) -> None:
        """Keep a function. The module that defines it wins over one that only imports it."""
        key = (name, id(function))
        if name in source.binding_lines:
            kept[key] = Builder(name, function, file, source.binding_lines[name], module)
        elif key not in kept:
            kept[key] = replace(locate_builder(name, function, self._project), module=module)

    def _is_reexport(self, name: str, function: object, source: ModuleSource) -> bool:
        """Return whether the function was imported from outside the suite's modules."""
        home = getattr(function, "__module__", None) or ""
        for module in self._settings.modules:
            if f"{home}.".startswith(f"{module}."):
                return False
        # A factory or a decorator from elsewhere may have made the function in this module.
        if name in source.binding_lines:
            return False
        is_defined_at_home = getattr(sys.modules.get(home), name, None) is function
        return is_defined_at_home or source.imports(name)

    def _report_shadowing(self, name: str, source: ModuleSource, file: str) -> None:
        earlier_line = source.shadowed_line(name)
        if earlier_line:
            line = source.binding_lines[name]
            self._found.name_errors.append(
                f"{file}:{line}: {name} is also defined at {file}:{earlier_line}; rename one"
            )

    def _report_near_misses(self) -> None:
        """Report a misspelt builder, which would otherwise go unchecked."""
        config_types = {_return_type(builder.build) for builder in self._builders.values()}
        config_types -= _VAGUE_RETURN_TYPES
        for function in self._other_functions.values():
            return_type = _return_type(function.build)
            if return_type not in config_types or not needs_no_argument(function.build):
                continue
            if self._found.is_excluded(function.name):
                continue
            self.near_misses.append(function.name)
            self._found.name_errors.append(
                f"{function.place}: malformed name {function.name}: it returns {return_type} as "
                f"the builders do, but does not match {self._match}; "
                "rename it, make it private, or list it in `exclude`"
            )

    def _report_unimportable(self, path: Path) -> None:
        for name, file, line in self._builders_in_source(path):
            self._found.name_errors.append(
                f"{file}:{line}: {name} cannot be imported, because {path.name} has a dot in its "
                "name; rename it, or list the builder in `exclude`"
            )

    def _handle_failed_import(self, module: str, path: Path | None, error: BaseException) -> None:
        if skip_reason(error, self._settings.common.skip, case=None) is None:
            self._found.errors.append(self._project.record_failure(f"importing {module}", error))
            return
        self._found.unimported.append(module)
        path = path or find_module_path(module)
        if path is None:
            return

        def fail_as_the_import_did() -> None:
            raise error

        # The cases are read from the source, so that each is skipped by name and keeps its golden.
        for name, file, line in self._builders_in_source(path):
            builder = Builder(name, fail_as_the_import_did, file, line, module)
            self._builders[name, id(error)] = builder

    def _builders_in_source(self, path: Path) -> list[tuple[str, str, int]]:
        """Return the name, file and line of each builder in a module that cannot be imported."""
        builders = []
        for file in python_files_at(path):
            for name, line in ModuleSource(file).binding_lines.items():
                if name.startswith("_") or not fnmatchcase(name, self._match):
                    continue
                if not self._found.is_excluded(name):
                    builders.append((name, self._project.relative(file), line))
        return builders


def _is_function(value: object) -> bool:
    # isinstance would read `__class__`, which makes a lazy proxy load its target.
    return callable(value) and not issubclass(type(value), type | ModuleType | Stub)


def _return_type(function: object) -> str:
    """Return the function's return annotation as a bare name."""
    try:
        annotation = getattr(function, "__annotations__", {}).get("return")
    except Exception:  # From Python 3.14 on, reading annotations evaluates them.
        return ""
    if type(annotation) is type:
        return annotation.__name__
    return _ANNOTATION_NOISE.sub("", str(annotation))
