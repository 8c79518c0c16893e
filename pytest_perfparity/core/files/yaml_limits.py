"""Refuse a YAML document that is too deep or too large, before it is loaded.

libyaml overflows the stack on deep nesting, and a few aliases can expand to billions of values.
The parser's events reveal both without building the document.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import yaml

from pytest_perfparity.core.errors import UserError

#: Real configs nest about 10 levels deep and contain about 1,000 values.
MAX_DEPTH = 220
MAX_VALUES = 2_000_000


class _Size(NamedTuple):
    """The size of a value, with its aliases expanded."""

    values: int
    depth: int


_SCALAR_SIZE = _Size(values=1, depth=0)


@dataclass(slots=True)
class _OpenCollection:
    """A list or mapping whose end the parser has not reached yet."""

    anchor: str | None
    #: How many values the document had before this collection started.
    values_before: int
    #: The levels of nesting found in it so far, counting itself.
    depth: int = 1


def check_limits(events: Iterable[yaml.Event], label: str) -> None:
    """Raise if the document exceeds a limit, or if an alias refers to itself."""
    size_of_anchor: dict[str | None, _Size] = {}
    open_collections: list[_OpenCollection] = []
    values = 0
    for event in events:
        # The depth of the value that this event completes, if it completes one.
        depth = 0
        if isinstance(event, yaml.ScalarEvent):
            values += 1
            if event.anchor:
                size_of_anchor[event.anchor] = _SCALAR_SIZE
        elif isinstance(event, yaml.CollectionStartEvent):
            open_collections.append(_OpenCollection(event.anchor, values_before=values))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            collection = open_collections.pop()
            depth = collection.depth
            if collection.anchor:
                size_of_anchor[collection.anchor] = _Size(values - collection.values_before, depth)
        elif isinstance(event, yaml.AliasEvent):
            if any(parent.anchor == event.anchor for parent in open_collections):
                raise UserError(
                    f"{label}: the alias *{event.anchor} contains itself; write the value out"
                )
            size = size_of_anchor.get(event.anchor, _SCALAR_SIZE)
            values += size.values
            depth = size.depth

        if depth and open_collections:
            parent = open_collections[-1]
            parent.depth = max(parent.depth, depth + 1)
        if len(open_collections) + depth > MAX_DEPTH:
            raise UserError(
                f"{label}: nests deeper than the limit of {MAX_DEPTH} levels; flatten it"
            )
        if values > MAX_VALUES:
            raise UserError(
                f"{label}: expands to more than the limit of {MAX_VALUES:,} values; split it"
            )
