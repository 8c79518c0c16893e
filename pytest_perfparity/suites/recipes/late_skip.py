"""Lets a shipped rule skip without cutting short a user's rule that calls it.

With `pytest.skip`, whatever that rule checks after the call would never run.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import pytest

# It is set only while one rule runs.
_REASONS: ContextVar[list[str] | None] = ContextVar("reasons", default=None)


def skip_unless_it_fails(reason: str) -> None:
    """Keep the running rule from passing. Outside the gate, only warn."""
    reasons = _REASONS.get()
    if reasons is None:
        warnings.warn(reason, stacklevel=3)
    else:
        reasons.append(reason)


@contextmanager
def skipping_at_the_end() -> Iterator[None]:
    """Call `pytest.skip` after the block, if the rule that ran in it asked for that."""
    reasons: list[str] = []
    token = _REASONS.set(reasons)
    try:
        yield
    finally:
        _REASONS.reset(token)
    if reasons:
        pytest.skip(reasons[0])
