"""Finds the options that deselect the gate although this command line did not ask for it."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import pytest

from pytest_perfparity.core.results import Problem, ProblemKind
from pytest_perfparity.core.wording import pluralize
from pytest_perfparity.session.compat import keyword_matcher, mark_matcher
from pytest_perfparity.session.nodes import MARKER, CheckItem

# They may follow other short flags, as in `-xvk`.
_KEYWORD_FLAG = "-[a-zA-Z]*k"
_MARK_FLAG = "-[a-zA-Z]*m"


@dataclass
class Deselections:
    """A suite that is dropped as a whole is a problem. Dropping some of its checks gets a note."""

    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def inherited_deselections(config: pytest.Config, checks: Sequence[CheckItem]) -> Deselections:
    """Without this, `-k "not gpu"` in `addopts` would turn the gate off, with exit code 0."""
    found = Deselections()
    typed = [str(argument) for argument in config.invocation_params.args]

    keywords = config.option.keyword
    if keywords.strip() and not _is_typed(_KEYWORD_FLAG, keywords, typed):
        matches = keyword_matcher(keywords)
        fix = f"make it -k '({keywords}) or perfparity', or pass -k '' to the gate"
        _add(found, checks, lambda check: not matches(check), f"-k {keywords!r}", fix)

    # The report has a problem for an expression that does not name the gate's mark.
    marks = config.option.markexpr
    if MARKER in marks and not _is_typed(_MARK_FLAG, marks, typed):
        has_marks = mark_matcher(marks)
        fix = "pass -m '' to the gate"
        _add(found, checks, lambda check: not has_marks(check), f"-m {marks!r}", fix)

    for prefix in config.option.deselect or ():
        if not _is_typed("--deselect", prefix, typed):
            is_dropped = partial(_starts_with, prefix)
            _add(found, checks, is_dropped, f"--deselect {prefix}", "remove it")
    return found


def _is_typed(flag_pattern: str, value: str, typed: Sequence[str]) -> bool:
    """Return whether the arguments give this value to the flag, joined to it or after it."""
    pattern = f"\0{flag_pattern}[=\0]?{re.escape(value)}\0"
    return re.search(pattern, "\0".join(["", *typed, ""])) is not None


def _starts_with(prefix: str, check: CheckItem) -> bool:
    return check.nodeid.startswith(prefix)


def _add(
    found: Deselections,
    checks: Sequence[CheckItem],
    is_dropped: Callable[[CheckItem], bool],
    option: str,
    fix: str,
) -> None:
    totals = Counter(check.check_id.suite for check in checks)
    dropped = Counter(check.check_id.suite for check in checks if is_dropped(check))
    for suite, count in dropped.items():
        subject = f"{suite}: {option} in addopts or PYTEST_ADDOPTS deselected"
        if count == totals[suite]:
            found.problems.append(Problem(ProblemKind.IDLE_CHECK, f"{subject} every check; {fix}"))
        else:
            found.notes.append(f"{subject} {pluralize(count, 'check')}; {fix}")
