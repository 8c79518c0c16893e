"""Running one rule on one config: what it asserts or yields becomes the verdict."""

import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pytest

from pytest_perfparity.core.config_paths import ROOT, format_path, parse_path
from pytest_perfparity.core.errors import (
    UserError,
    exception_message,
    format_exception,
    user_frames,
)
from pytest_perfparity.core.results import Difference, Status
from pytest_perfparity.core.wording import shorten
from pytest_perfparity.engine.suite import Verdict, verdict_from
from pytest_perfparity.suites.recipes.case import RecipeCase

_MOST_LINES = 12


def run_rule(rule: Callable[..., Any], config: Any, case: RecipeCase) -> Verdict:
    if sys.flags.optimize:
        raise UserError(
            "Python runs with -O, which drops `assert`, so rules cannot fail; unset PYTHONOPTIMIZE"
        )
    found: list[Difference] = []
    try:
        for difference in _differences_in(rule(config, case)):
            found.append(difference)  # one by one, to keep them if the rule goes on to assert
    except (AssertionError, pytest.fail.Exception) as failure:
        message = _explanation(failure)
        if not found:
            return Verdict(Status.MISMATCHED, message)
        found.append(
            Difference(ROOT, message=message)
        )  # so that waiving the paths does not waive this
    except pytest.skip.Exception:
        if not found:
            raise
    except (
        Exception
    ) as error:  # as our own error, which no `skip` entry matches: the config did build
        raise UserError(format_exception(error)).with_traceback(error.__traceback__) from None
    return verdict_from(found)


def _differences_in(returned: object) -> Iterator[Difference]:
    if returned is None or returned is True:
        return
    if returned is False:
        raise AssertionError("the rule returned False")
    if not isinstance(returned, Iterable) or isinstance(returned, str):
        if inspect.iscoroutine(returned):
            returned.close()
        raise UserError(
            f"a rule must assert, or yield (path, message) pairs; it returned a {type(returned).__name__}"
        )
    for pair in returned:
        if not (isinstance(pair, tuple | list) and len(pair) == 2 and isinstance(pair[0], str)):
            raise UserError(
                f"a rule must yield (path, message) pairs, and yielded {shorten(repr(pair), 60)}"
            )
        yield Difference(_as_path(pair[0]), message=str(pair[1]))


def _as_path(text: str) -> str:
    try:
        return format_path(parse_path(text))
    except UserError:
        return format_path((text,)) if text else ROOT


def _explanation(failure: BaseException) -> str:
    """pytest's account of the assertion, then its source. The lines that print whole configs are left out."""
    lines = [
        line
        for line in exception_message(failure).splitlines()
        if not line.lstrip().startswith(("+  where", "+   ", "+  and"))
    ]
    if (
        lines and "..." not in lines[0]
    ):  # both sides are shown whole, so their diff says nothing new
        lines = [line for line in lines if not line.startswith(("  - ", "  + ", "  ? "))]
    frames = user_frames(failure)
    source = (frames[-1].line or "") if frames else ""
    if "assert " in source:
        lines.append(f"from: {source[source.index('assert ') :]}")
    return "\n".join(filter(str.strip, lines[:_MOST_LINES])) or "an assertion failed"
