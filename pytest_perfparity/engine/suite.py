"""What a gate must provide: find the cases, list their checks, run one check."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from pytest_perfparity.core.case_names import Fields, matches_any
from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.plans import CasePlan, SuitePlan
from pytest_perfparity.core.results import Difference, Fix, Problem, Status, Trend
from pytest_perfparity.core.suite_kinds import suite_kind_named
from pytest_perfparity.engine.project import Project
from pytest_perfparity.engine.suite_settings import SkipEntry, SuiteSettings
from pytest_perfparity.engine.waivers import Waivers
from pytest_perfparity.goldens.store import LONGEST_FILE_NAME, GoldenStore, golden_file_name

S = TypeVar("S", bound=SuiteSettings, covariant=True)


@dataclass(frozen=True, slots=True)
class Verdict:
    """What a check found, before waivers are applied."""

    status: Status
    message: str = ""
    differences: tuple[Difference, ...] = ()
    accepted: tuple[Difference, ...] = ()
    #: The text that an update must store as the case's golden.
    golden: str | None = None
    redacted: frozenset[str] = frozenset()
    ignored: frozenset[str] = frozenset()
    trend: Trend | None = None
    is_routine: bool = False
    fix: Fix | None = None


def verdict_from(differences: Iterable[Difference], message: str = "") -> Verdict:
    found = tuple(differences)
    return Verdict(Status.MISMATCHED, message, found) if found else Verdict(Status.PASSED)


class Suite(ABC, Generic[S]):
    #: The check that owns the case's file under `golden`.
    golden_check = "golden"
    #: Ends the error for two cases of one name.
    duplicate_name_hint = ""
    #: For numbers that `tolerance` does not cover. None compares exactly, types included.
    default_tolerance: float | None = None

    def __init__(self, settings: S, project: Project) -> None:
        self.settings = settings
        self.project = project
        self.name = settings.name
        self.store = store_of(settings, project)
        self.skips: tuple[SkipEntry, ...] = settings.common.skip
        self.cases: dict[str, CasePlan] = {}
        self.excluded: list[str] = []
        self.unimported: list[str] = []
        self.waivers = Waivers(settings.common.waive, self.default_tolerance)
        #: Reasons to stop before any check runs: what may have hidden a case, and bad names.
        self.errors: list[str] = []
        self.name_errors: list[str] = []
        self.problems: list[Problem] = []
        self._by_lower_case: dict[str, CasePlan] = {}

    @abstractmethod
    def find_cases(self, earlier: Mapping[str, "Suite[SuiteSettings]"]) -> None:
        """Call `add_case` for each case, or add to `errors`. No builder is called."""

    @abstractmethod
    def checks_of(self, case: str) -> Iterable[str]:
        """Called only once every suite was found without an error."""

    @abstractmethod
    def run(self, case: str, check: str) -> Verdict:
        """Any exception is this check's error, or its skip."""

    @abstractmethod
    def no_cases_hint(self) -> str:
        """The end of the error for a suite with no case."""

    def collection_errors(self) -> list[str]:
        if self.cases or self.errors or self.name_errors:
            return self.errors + self.name_errors
        cause = "`exclude` covers them all" if self.excluded else self.no_cases_hint()
        return [f"suite {self.name} has no case: {cause}"]

    def configured_checks(self) -> Iterable[str]:
        """The checks that the settings ask for, each of which must judge at least one case."""
        return ()

    def load_hooks(self) -> None:
        for hook in self.settings.hooks():
            try:
                self.project.hook(hook)
            except UserError as error:
                self.errors.append(str(error))

    def is_excluded(self, name: str) -> bool:
        excluded = matches_any(name, self.settings.common.exclude)
        if excluded and name not in self.excluded:
            self.excluded.append(name)
        return excluded

    def parse_name(self, name: str, place: str) -> Fields:
        grammar = self.settings.common.grammar
        try:
            return grammar.parse(name) if grammar else {}
        except UserError as error:
            self.name_errors.append(f"{place}: malformed name {name}: {error}")
            return {}

    def add_case(self, name: str, fields: Fields, file: str, line: int = 0) -> None:
        case = CasePlan(name, (), fields, file, line)
        if twin := self._by_lower_case.get(name.lower()):
            clash = (
                "is also defined"
                if twin.name == name
                else f"differs only in letter case from {twin.name}"
            )
            self.errors.append(
                f"{case.place}: {name} {clash} at {twin.place}; rename one{self.duplicate_name_hint}"
            )
        elif not name.strip() or not name.isprintable() or "::" in name:
            self.errors.append(
                f"{case.place}: {name!r} cannot be part of a node id; use printable text without '::'"
            )
        elif any(
            len(part.encode()) > LONGEST_FILE_NAME for part in golden_file_name(name).split("/")
        ):
            self.errors.append(f"{case.place}: {name} is too long to name a file; shorten it")
        else:
            self.cases[name] = self._by_lower_case[name.lower()] = case

    def plan(self) -> SuitePlan:
        return SuitePlan(
            self.name,
            suite_kind_named(self.settings.kind),
            tuple(
                replace(case, checks=tuple(self.checks_of(name)))
                for name, case in self.cases.items()
            ),
            excluded=tuple(self.excluded),
            unimported=tuple(self.unimported),
            ignore=self.settings.common.ignore,
            configured=tuple(self.configured_checks()),
            waivers=self.waivers.plans(),
        )


def store_of(settings: SuiteSettings, project: Project) -> GoldenStore:
    return GoldenStore(project.settings.golden / settings.folder, project.root)
