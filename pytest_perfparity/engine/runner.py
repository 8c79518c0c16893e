"""Running one check to its result, whatever the user's code does."""

from dataclasses import dataclass

from pytest_perfparity.core.errors import format_exception, user_frames
from pytest_perfparity.core.results import Difference, Result, Status
from pytest_perfparity.core.secrets import Secrets
from pytest_perfparity.core.wording import shorten
from pytest_perfparity.engine.project import Project
from pytest_perfparity.engine.skips import is_named_by_a_skip, skip_reason
from pytest_perfparity.engine.suite import AnySuite
from pytest_perfparity.engine.verdict import NewGolden, Verdict

_LONGEST_MESSAGE = 4000
_LONGEST_TRACE = 8


@dataclass(frozen=True, slots=True)
class CheckOutput:
    """What a check sends to the process that reports results and writes goldens."""

    result: Result
    golden: NewGolden | None = None


def run_check(suite: AnySuite, case: str, check: str) -> CheckOutput:
    try:
        verdict = suite.checks[check].run(case)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # This includes sys.exit and pytest.skip.
        reason = skip_reason(error, suite.skip_entries, case)
        if reason is not None:
            return skip_check(suite, case, check, reason)
        verdict = Verdict(Status.ERROR, format_exception(error))
        return _output(suite, case, check, verdict, trace=_trace_of(error, suite.project))
    return _output(suite, case, check, verdict)


def skip_check(suite: AnySuite, case: str, check: str, reason: str) -> CheckOutput:
    """Return a skip, or an error if the skip would leave a golden unguarded by accident."""
    has_golden = suite.checks[check].owns_golden and suite.store.exists(case)
    if has_golden and not is_named_by_a_skip(case, suite.skip_entries):
        message = (
            f"has a golden but was skipped ({reason}), so nothing guards it; "
            "fix it, or name it in the `cases` of a `skip` entry"
        )
        return _output(suite, case, check, Verdict(Status.ERROR, message))
    return _output(suite, case, check, Verdict(Status.SKIPPED, reason))


def _trace_of(error: BaseException, project: Project) -> tuple[str, ...]:
    lines = []
    for frame in user_frames(error)[-_LONGEST_TRACE:]:
        line = f"{project.relative(frame.filename)}:{frame.lineno} in {frame.name}"
        lines.append(project.secrets.scrub(line))
    return tuple(lines)


def _output(
    suite: AnySuite, case: str, check: str, verdict: Verdict, trace: tuple[str, ...] = ()
) -> CheckOutput:
    secrets = suite.project.secrets
    result = Result(
        suite=suite.name,
        case=case,
        check=check,
        status=verdict.status,
        message=_safe_message(verdict.message, secrets),
        differences=without_secrets(verdict.differences, secrets),
        trace=trace,
        accepted=without_secrets(verdict.accepted, secrets),
        redacted=tuple(sorted(verdict.redacted)),
        ignored=tuple(sorted(verdict.ignored)),
        trend=verdict.trend,
        is_routine=verdict.is_routine,
        fix=verdict.fix,
        notes=verdict.notes,
    )
    return CheckOutput(suite.waivers.apply(result), verdict.golden)


def without_secrets(
    differences: tuple[Difference, ...], secrets: Secrets
) -> tuple[Difference, ...]:
    """Hide the secrets that capture never saw.

    A rule's message may show one, and so may a golden that was written while the secret's
    variable was not set.
    """
    if not differences:
        return ()
    values = secrets.in_environment()
    scrubbed = []
    for difference in differences:
        scrubbed.append(
            Difference(
                path=secrets.hide(difference.path, values),
                expected=secrets.hide_in_tree(difference.expected, values),
                actual=secrets.hide_in_tree(difference.actual, values),
                message=_safe_message(difference.message, secrets),
            )
        )
    return tuple(scrubbed)


def _safe_message(message: str, secrets: Secrets) -> str:
    return shorten(secrets.scrub(message), _LONGEST_MESSAGE)
