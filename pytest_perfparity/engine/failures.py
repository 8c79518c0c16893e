"""A failure of the user's code before any check runs, such as an import that raised."""

from dataclasses import dataclass

from pytest_perfparity.core.errors import exception_chain


@dataclass(frozen=True)
class Failure:
    """What the project remembers of one such failure."""

    message: str
    #: The "FILE:LINE" that raised, if it is known.
    place: str | None
    #: The module whose absence caused it, if that is the cause.
    missing_module: str | None


def missing_module_of(error: BaseException) -> str | None:
    """Return the module that was not found, also if a library raised its own ImportError."""
    for link in exception_chain(error):
        if not isinstance(link, ImportError):
            return None
        # A subclass, such as importlib.metadata's, names something that no stub can supply.
        if type(link) is ModuleNotFoundError and _is_module_name(link.name):
            return link.name
    return None


def _is_module_name(name: object) -> bool:
    return isinstance(name, str) and all(part.isidentifier() for part in name.split("."))
