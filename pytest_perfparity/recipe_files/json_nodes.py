"""Reads JSON as nodes."""

import json
import re
from bisect import bisect_right
from typing import Any

from pytest_perfparity.core.config_paths import TreePath
from pytest_perfparity.core.errors import UserError
from pytest_perfparity.recipe_files.nodes import Document, Duplicate, Node, Origin

# The text is known to be valid, so commas and colons can be skipped like spaces.
_SEPARATORS = re.compile(r"[\s,:]*")


def read_json(text: str, label: str) -> Document:
    try:
        json.loads(text)
        scanner = _Scanner(text, label)
        return Document(scanner.node(path=()), tuple(scanner.duplicates))
    except json.JSONDecodeError as error:
        place = f"{label}:{error.lineno}"
        raise UserError(f"{place}: is not valid JSON: {error.msg}; fix it there") from None
    except RecursionError:
        raise UserError(f"{label}: nests deeper than Python can read; flatten it") from None
    except ValueError as error:
        raise UserError(f"{label}: is not valid JSON: {error}") from None


class _Scanner:
    def __init__(self, text: str, label: str) -> None:
        self._text = text
        self._label = label
        self._position = 0
        self._decoder = json.JSONDecoder()
        self._line_ends = [match.start() for match in re.finditer("\n", text)]
        self.duplicates: list[Duplicate] = []

    def node(self, path: TreePath) -> Node:
        first_character = self._next_character()
        origin = Origin(self._label, bisect_right(self._line_ends, self._position) + 1)
        if first_character == "{":
            return Node(self._mapping(path), origin)
        if first_character == "[":
            return Node(self._list(path), origin)
        return Node(self._scalar(), origin)

    def _mapping(self, path: TreePath) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        self._position += 1
        while self._next_character() != "}":
            key = self._scalar()
            node = self.node((*path, key))
            if key in entries:
                self.duplicates.append(Duplicate((*path, key), earlier=entries[key], later=node))
            entries[key] = node
        self._position += 1
        return entries

    def _list(self, path: TreePath) -> list[Node]:
        items: list[Node] = []
        self._position += 1
        while self._next_character() != "]":
            items.append(self.node((*path, len(items))))
        self._position += 1
        return items

    def _scalar(self) -> Any:
        value, self._position = self._decoder.raw_decode(self._text, self._position)
        return value

    def _next_character(self) -> str:
        separators = _SEPARATORS.match(self._text, self._position)
        assert separators, "the pattern matches empty text too"
        self._position = separators.end()
        return self._text[self._position]
