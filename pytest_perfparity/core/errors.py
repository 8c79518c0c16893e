"""The failures that a user can mend, and the words used to describe any exception."""

import sysconfig
import traceback
from collections.abc import Iterator
from pathlib import Path


class UserError(Exception):
    """Bad input. Its message names the place, the cause and the fix, and is shown without a traceback."""


def exception_chain(error: BaseException) -> Iterator[BaseException]:
    """The exception, then what caused it, as far back as a traceback would show."""
    seen: set[int] = set()
    link: BaseException | None = error
    while link is not None and id(link) not in seen:
        seen.add(id(link))
        yield link
        link = link.__cause__ or (None if link.__suppress_context__ else link.__context__)


def exception_message(error: BaseException) -> str:
    try:
        return str(error).strip()
    except Exception:
        return "(its message cannot be printed)"


def format_exception(error: BaseException) -> str:
    """One line for the exception, with its root cause."""
    if isinstance(error, UserError):
        return str(error)
    first, *causes = exception_chain(error)
    return _headline(first) + (f" (caused by {_headline(causes[-1])})" if causes else "")


def user_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """The traceback without the frames of this package and of the import system."""
    ours = str(Path(__file__).parent) + "/"
    importlib = str(Path(sysconfig.get_path("stdlib"), "importlib"))
    return [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.replace("\\", "/").startswith((ours, importlib, "<frozen"))
    ]


def _headline(error: BaseException) -> str:
    text = exception_message(error).partition("\n")[0]
    return f"{type(error).__name__}: {text}" if text else type(error).__name__
