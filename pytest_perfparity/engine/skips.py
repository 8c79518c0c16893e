"""Which exceptions skip a check. All others are errors."""

from collections.abc import Iterable

import pytest

from pytest_perfparity.core.case_names import matches_any
from pytest_perfparity.core.errors import UserError, exception_chain, exception_message
from pytest_perfparity.engine.suite_settings import SkipEntry
from pytest_perfparity.snapshot.naming import qualified_name


def skip_reason(error: BaseException, entries: Iterable[SkipEntry], case: str | None) -> str | None:
    """Return why this exception skips the case, or None if it is an error.

    An import that fails has no case yet. Then the `cases` of an entry are not consulted.
    """
    if isinstance(error, pytest.skip.Exception):
        return error.msg or "skipped without a reason"
    if isinstance(error, UserError):
        # Our own errors, such as a damaged golden, do not mean that a recipe cannot be built here.
        return None
    for entry in entries:
        if case is not None and entry.cases and not matches_any(case, entry.cases):
            continue
        if _matches(entry, error):
            return entry.reason
    return None


def is_named_by_a_skip(case: str, entries: Iterable[SkipEntry]) -> bool:
    return any(matches_any(case, entry.cases) for entry in entries)


def _matches(entry: SkipEntry, error: BaseException) -> bool:
    chain = list(exception_chain(error))
    if entry.error is not None and entry.error not in _class_names(chain):
        return False
    if entry.message is None:
        return True
    return any(entry.message.search(exception_message(link)) for link in chain)


def _class_names(errors: list[BaseException]) -> set[str]:
    """Return the short and the qualified name of each error's class and base classes."""
    names = set()
    for error in errors:
        for cls in type(error).__mro__:
            names.add(cls.__name__)
            names.add(qualified_name(cls))
    return names
