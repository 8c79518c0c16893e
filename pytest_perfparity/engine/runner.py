"""Running one check to its result, whatever the user's code does."""

from dataclasses import dataclass, replace

from pytest_perfparity.core.errors import format_exception, user_frames
from pytest_perfparity.core.results import Difference, Result, Status
from pytest_perfparity.core.secrets import Secrets
from pytest_perfparity.core.wording import shorten
from pytest_perfparity.engine.skips import is_named, skip_reason
from pytest_perfparity.engine.suite import Suite, Verdict
from pytest_perfparity.engine.suite_settings import SuiteSettings

_LONGEST_MESSAGE = 4000
_LONGEST_TRACE = 8


@dataclass(frozen=True, slots=True)
class CheckOutput:
    result: Result
    #: The text that an update must store as the case's golden.
    golden: str | None = None


def run_check(suite: Suite[SuiteSettings], case: str, check: str) -> CheckOutput:
    try:
        verdict = suite.run(case, check)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # sys.exit and pytest.skip included
        return _outcome_of_exception(suite, case, check, error)
    return _outcome(suite, case, check, verdict)


def skipped(suite: Suite[SuiteSettings], case: str, check: str, reason: str) -> CheckOutput:
    if check == suite.golden_check and suite.store.exists(case) and not is_named(case, suite.skips):
        fix = "mend it, or name it in the `cases` of a `skip` entry"
        message = f"has a golden but was skipped ({reason}), so nothing guards it; {fix}"
        return _outcome(suite, case, check, Verdict(Status.ERROR, message))
    return _outcome(suite, case, check, Verdict(Status.SKIPPED, reason))


def _outcome_of_exception(
    suite: Suite[SuiteSettings], case: str, check: str, error: BaseException
) -> CheckOutput:
    if (reason := skip_reason(error, suite.skips, case)) is not None:
        return skipped(suite, case, check, reason)
    trace = tuple(
        suite.project.secrets.scrub(
            f"{suite.project.relative(frame.filename)}:{frame.lineno} in {frame.name}"
        )
        for frame in user_frames(error)[-_LONGEST_TRACE:]
    )
    failed = _outcome(suite, case, check, Verdict(Status.ERROR, format_exception(error)))
    return CheckOutput(replace(failed.result, trace=trace))


def _outcome(suite: Suite[SuiteSettings], case: str, check: str, verdict: Verdict) -> CheckOutput:
    secrets = suite.project.secrets
    result = Result(
        suite.name,
        case,
        check,
        verdict.status,
        _safe(verdict.message, secrets),
        without_secrets(verdict.differences, secrets),
        accepted=without_secrets(verdict.accepted, secrets),
        redacted=tuple(sorted(verdict.redacted)),
        ignored=tuple(sorted(verdict.ignored)),
        trend=verdict.trend,
        is_routine=verdict.is_routine,
        fix=verdict.fix,
    )
    return CheckOutput(suite.waivers.apply(result), verdict.golden)


def without_secrets(
    differences: tuple[Difference, ...], secrets: Secrets
) -> tuple[Difference, ...]:
    """A rule's words may show a secret, and so may a golden that was written while its variable was not set."""
    values = secrets.in_environment() if differences else ()
    return tuple(
        Difference(
            secrets.hide(found.path, values),
            secrets.hide_in_tree(found.expected, values),
            secrets.hide_in_tree(found.actual, values),
            _safe(found.message, secrets),
        )
        for found in differences
    )


def _safe(message: str, secrets: Secrets) -> str:
    return shorten(secrets.scrub(message), _LONGEST_MESSAGE)
