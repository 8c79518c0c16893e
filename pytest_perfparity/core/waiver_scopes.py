"""Which checks a waiver applies to. A suite may have thousands of both, so they are indexed."""

from collections.abc import Iterable

from pytest_perfparity.core.glob_index import NameGlobs
from pytest_perfparity.core.plans import WaiverScope
from pytest_perfparity.core.results import GOLDEN_CHECK, CheckId

_EVERY_CASE = ("*",)


class ScopeIndex:
    """The distinct scopes of some waivers."""

    def __init__(self, scopes: Iterable[WaiverScope]) -> None:
        self._by_globs: dict[tuple[str, str], set[WaiverScope]] = {}
        for scope in set(scopes):
            for case_glob in scope.cases or _EVERY_CASE:
                self._by_globs.setdefault((scope.check, case_glob), set()).add(scope)
        self._check_globs = NameGlobs(check_glob for check_glob, _ in self._by_globs)
        self._case_globs = NameGlobs(case_glob for _, case_glob in self._by_globs)

    def selecting(self, check: CheckId) -> set[WaiverScope]:
        """Return the scopes whose `check` and `cases` both select this check."""
        scopes: set[WaiverScope] = set()
        if check.check == GOLDEN_CHECK:
            return scopes
        for check_glob in self._check_globs.matching(check.check):
            for case_glob in self._case_globs.matching(check.case):
                scopes.update(self._by_globs.get((check_glob, case_glob), ()))
        return scopes
