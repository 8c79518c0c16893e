"""Refuses a `--perfparity-accept` that names both a changed config path and a check of runs."""

from collections.abc import Sequence

from pytest_perfparity.core.config_paths import parse_path
from pytest_perfparity.core.results import GOLDEN_CHECK, Result
from pytest_perfparity.engine.options import UpdateOptions
from pytest_perfparity.engine.suite_settings import SuiteSettings


class AcceptClash:
    """Whether a path changed is known only at the end, so nothing may be written before."""

    def __init__(self, suites: Sequence[SuiteSettings], options: UpdateOptions) -> None:
        #: For each bare word that names a check, the first suite that has the check.
        self._suite_by_word: dict[str, str] = {}
        for accept in options.accept:
            for suite in suites:
                if accept.suite is None and accept.glob in suite.acceptable_checks:
                    self._suite_by_word.setdefault(accept.glob, suite.name)
        has_config_paths = any(not suite.acceptable_checks for suite in suites)
        self.is_possible = has_config_paths and bool(self._suite_by_word)

    def refusal(self, results: Sequence[Result]) -> str | None:
        if not self.is_possible:
            return None
        for result in results:
            if result.check != GOLDEN_CHECK:
                continue
            for difference in result.accepted:
                path = parse_path(difference.path)
                if path and path[0] in self._suite_by_word:
                    return self._message(str(path[0]), result.suite)
        return None

    def _message(self, word: str, config_suite: str) -> str:
        flag = "--perfparity-accept"
        return (
            f"nothing was written, because {flag}={word} names both a changed path and a check of "
            f"runs; write {flag}={config_suite}:{word} or {flag}={self._suite_by_word[word]}:{word}"
        )
