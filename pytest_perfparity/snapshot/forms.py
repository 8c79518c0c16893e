"""The intermediate forms that describers hand to capture, one level of a value at a time."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any


class NoStableForm(Exception):
    """Raised by a describer with the reason; capture adds the path and the remedy."""


@dataclass(frozen=True, slots=True)
class Atom:
    """A value that one line of text identifies."""

    kind: str
    text: str


@dataclass(slots=True)
class Record:
    """A value of a named class, with whichever of these parts it has."""

    class_name: str
    attributes: Mapping[str, Any] = field(default_factory=dict)
    entries: Mapping[Any, Any] | None = None
    items: Iterable[Any] | None = None
    ordered: bool = True
    #: A number or string, wrapped in a tuple so that None can mean "none".
    scalar: tuple[Any] | None = None


#: Returns an Atom, a Record, or any other value to be captured in this one's place.
Converter = Callable[[Any], Any]
