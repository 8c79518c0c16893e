"""The error for bad input, and helpers that describe any exception to the user."""

import contextlib
import sysconfig
import traceback
from collections.abc import Iterator
from pathlib import Path

_PACKAGE_FOLDER = Path(__file__).parents[1]


class UserError(Exception):
    """Bad input. The message names the place, the cause and the fix. No traceback is shown."""


def with_label(label: str, message: str) -> str:
    """Return `label: message`, or the message alone if the label is empty."""
    if not label:
        return message
    return f"{label}: {message}"


def exception_chain(error: BaseException) -> Iterator[BaseException]:
    """Yield the exception and then its causes, as far back as a traceback would show."""
    seen: set[int] = set()
    current: BaseException | None = error
    while current is not None and id(current) not in seen:
        seen.add(id(current))
        yield current
        current = _cause_of(current)


def exception_message(error: BaseException) -> str:
    """Return the exception's message, even if its `__str__` is broken."""
    try:
        return str(error).strip()
    except Exception:
        return "(its message cannot be printed)"


def format_exception(error: BaseException) -> str:
    """Describe the exception and its root cause in one line. A `UserError` is shown as it is."""
    if isinstance(error, UserError):
        return str(error)
    chain = list(exception_chain(error))
    if len(chain) == 1:
        return _headline(error)
    return f"{_headline(error)} (caused by {_headline(chain[-1])})"


def user_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """Return the traceback without the frames of this package, of imports and of `with`."""
    importlib_folder = Path(sysconfig.get_path("stdlib"), "importlib")
    hidden_prefixes = (f"{_PACKAGE_FOLDER}/", str(importlib_folder), contextlib.__file__, "<frozen")
    frames = []
    for frame in traceback.extract_tb(error.__traceback__):
        filename = frame.filename.replace("\\", "/")
        if not filename.startswith(hidden_prefixes):
            frames.append(frame)
    return frames


def _cause_of(error: BaseException) -> BaseException | None:
    if error.__cause__:
        return error.__cause__
    if error.__suppress_context__:
        return None
    return error.__context__


def _headline(error: BaseException) -> str:
    type_name = type(error).__name__
    first_line = exception_message(error).partition("\n")[0]
    if not first_line:
        return type_name
    return f"{type_name}: {first_line}"
