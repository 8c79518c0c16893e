"""The forms that converters return. Each describes one level of a value, and capture recurses."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any


class NoStableForm(Exception):
    """A converter cannot describe a value. It gives the reason; capture adds the path and a fix."""


@dataclass(frozen=True, slots=True)
class Atom:
    """A value that one line of text identifies. It is captured as `<kind text>`."""

    kind: str
    text: str


@dataclass(slots=True)
class Record:
    """An instance of a named class. Only the parts that the instance has are set."""

    class_name: str
    attributes: Mapping[str, Any] = field(default_factory=dict)
    #: The contents of a mapping.
    entries: Mapping[Any, Any] | None = None
    #: The contents of a sequence or a set.
    items: Iterable[Any] | None = None
    #: Whether the order of `items` matters.
    ordered: bool = True
    #: The single value that the instance stands for. It is in a tuple because it may be None.
    scalar: tuple[Any] | None = None
    #: The keys of `entries` in order, if their order matters.
    key_order: list[Any] | None = None
    #: The private values in the body of the class, each as a function that reads it.
    private: Mapping[str, Callable[[], Any]] | None = None
    #: If set, the record is captured as this atom, with only its private values beside it.
    atom: Atom | None = None


#: Returns an Atom, a Record, or any other value to capture instead of the given one.
Converter = Callable[[Any], Any]
