"""Which exceptions skip a check. All others are errors."""

from collections.abc import Iterable

import pytest

from pytest_perfparity.core.case_names import matches_any
from pytest_perfparity.core.errors import UserError, exception_chain, exception_message
from pytest_perfparity.engine.suite_settings import SkipEntry
from pytest_perfparity.snapshot.naming import qualified_name


def skip_reason(error: BaseException, entries: Iterable[SkipEntry], case: str | None) -> str | None:
    """Why this exception skips the case, or None. Without a case, as at import, `cases` is not asked."""
    if isinstance(error, pytest.skip.Exception):
        return error.msg or "skipped without a reason"
    if isinstance(error, UserError):
        return None  # a damaged golden or a value with no stable form is not a recipe that cannot be built
    for entry in entries:
        if case is not None and entry.cases and not matches_any(case, entry.cases):
            continue
        if _matches(entry, list(exception_chain(error))):
            return entry.reason
    return None


def is_named(case: str, entries: Iterable[SkipEntry]) -> bool:
    return any(matches_any(case, entry.cases) for entry in entries)


def _matches(entry: SkipEntry, chain: list[BaseException]) -> bool:
    classes = {
        name
        for link in chain
        for cls in type(link).__mro__
        for name in (cls.__name__, qualified_name(cls))
    }
    if entry.error is not None and entry.error not in classes:
        return False
    return entry.message is None or any(
        entry.message.search(exception_message(link)) for link in chain
    )
