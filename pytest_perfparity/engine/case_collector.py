"""Gathering the cases of one suite, and the reasons why its checks cannot run."""

from collections.abc import Iterator
from contextlib import contextmanager

from pytest_perfparity.core.case_names import Fields, matches_any
from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.plans import CasePlan
from pytest_perfparity.core.results import Problem
from pytest_perfparity.engine.suite_settings import CommonSettings
from pytest_perfparity.goldens.file_format import DEFAULTS_CASE, GoldenLayout
from pytest_perfparity.goldens.store import LONGEST_FILE_NAME, golden_file_name


class CaseCollector:
    """Takes the cases that a suite finds, and validates their names.

    Errors are gathered instead of raised, so that the user sees all of them in one run.
    """

    def __init__(self, settings: CommonSettings, duplicate_name_hint: str = "rename one") -> None:
        self._settings = settings
        self._duplicate_name_hint = duplicate_name_hint
        self._by_lower_case: dict[str, CasePlan] = {}
        self.cases: dict[str, CasePlan] = {}
        #: The names that `exclude` covers.
        self.excluded: dict[str, None] = {}
        #: The modules that a `skip` entry left out.
        self.unimported: list[str] = []
        #: Failures that may have hidden a case. They stop the run before any check.
        self.errors: list[str] = []
        #: Malformed names. They stop the run too, but no case is hidden by them.
        self.name_errors: list[str] = []
        #: Failures that let the checks run, such as a legacy recipe that has no case.
        self.problems: list[Problem] = []

    @contextmanager
    def catching_errors(self) -> Iterator[None]:
        """Add a `UserError` to `errors` instead of raising it."""
        try:
            yield
        except UserError as error:
            self.errors.append(str(error))

    def is_excluded(self, name: str) -> bool:
        """Return whether `exclude` covers the name, and if so note it for the report."""
        if not matches_any(name, self._settings.exclude):
            return False
        self.excluded[name] = None
        return True

    def parse_name(self, name: str, place: str) -> Fields:
        """Split the name into the fields of `name_pattern`. A malformed name has no fields."""
        if self._settings.grammar is None:
            return {}
        try:
            return self._settings.grammar.parse(name)
        except UserError as error:
            self.name_errors.append(f"{place}: malformed name {name}: {error}")
            return {}

    def add(self, name: str, fields: Fields, file: str, line: int = 0) -> None:
        case = CasePlan(name, fields=fields, file=file, line=line)
        error = self._name_error(name)
        if error:
            self.errors.append(f"{case.place}: {error}")
            return
        self.cases[name] = case
        self._by_lower_case[name.lower()] = case

    def _name_error(self, name: str) -> str | None:
        """Return why the name cannot serve as a node id and as a golden's file name."""
        other = self._by_lower_case.get(name.lower())
        if other:
            if other.name == name:
                clash = "is also defined"
            else:
                clash = f"differs only in letter case from {other.name}"
            return f"{name} {clash} at {other.place}; {self._duplicate_name_hint}"
        if self._settings.goldens is GoldenLayout.COMPACT and name.lower() == DEFAULTS_CASE:
            return f"{name} is the name of a compact suite's shared values; rename the case"
        if not name.strip() or not name.isprintable() or "::" in name:
            return f"{name!r} cannot be part of a node id; use printable text without '::'"
        for part in golden_file_name(name).split("/"):
            if len(part.encode()) > LONGEST_FILE_NAME:
                return f"{name} is too long to name a file; shorten it"
        return None
