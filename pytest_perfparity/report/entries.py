"""The parts of a report's outline, which each renderer turns into its own format."""

from dataclasses import dataclass, field
from typing import NamedTuple

from pytest_perfparity.core.results import Status, Trend
from pytest_perfparity.core.wording import comma_list, pluralize

#: A summary of this many cases can name them all, so a separate list would only repeat it.
_MAX_CASES_WITHOUT_LIST = 3


@dataclass(frozen=True)
class DetailLimits:
    """How much an outline shows. None means no limit."""

    #: Entries in a section.
    entries: int | None = None
    #: Distinct changes in an entry.
    changes: int | None = None
    #: Characters in a value.
    value_width: int | None = None

    def when_brief(self, limit: int) -> int | None:
        """Return `limit` for a minor list, or None if entries are shown in full."""
        if self.changes is None:
            return None
        return limit


class ChangeLine(NamedTuple):
    """One distinct change, such as "1 → 2", and a summary of the cases that have it."""

    text: str
    case_summary: str
    #: The "FILE:LINE" of each line that set the value, the one with the most cases first.
    origins: tuple[str, ...] = ()

    @property
    def place(self) -> str:
        """Return the first origin, and how many more there are. It is empty if there is none."""
        return comma_list(self.origins, limit=1)


class Printed(NamedTuple):
    """What the user's code printed before an error."""

    #: Says which case printed it, and whether lines were left out.
    heading: str
    lines: list[str]
    #: All of it, if `lines` are shortened. Otherwise it is empty.
    whole: str


@dataclass(frozen=True)
class Entry:
    """One item of a section: a cause, a message that cases share, a problem or a note."""

    title: str
    suite: str = ""
    check: str = ""
    cases: list[str] = field(default_factory=list)
    #: The cases in a few words, such as "every gpu=h100 recipe (10)".
    case_summary: str = ""
    #: Only a cause has changes. Its title is then a config path.
    changes: list[ChangeLine] = field(default_factory=list)
    details: tuple[str, ...] = ()
    trend: Trend | None = None
    printed: Printed | None = None

    @property
    def scope(self) -> str:
        return " · ".join(name for name in (self.suite, self.check) if name)

    @property
    def printed_lines(self) -> list[str]:
        if self.printed is None:
            return []
        return [self.printed.heading, *(f"  {line}" for line in self.printed.lines)]

    @property
    def case_count(self) -> str:
        return pluralize(len(self.cases), "case")

    @property
    def has_many_cases(self) -> bool:
        return len(self.cases) > _MAX_CASES_WITHOUT_LIST


@dataclass(frozen=True)
class Section:
    """A titled list of entries."""

    title: str
    #: Decides the section's colour, and whether it counts as a failure.
    status: Status
    entries: list[Entry]
    #: The number of entries, including those that were left out.
    total: int

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.total:,})"

    @property
    def omitted(self) -> int:
        return self.total - len(self.entries)
