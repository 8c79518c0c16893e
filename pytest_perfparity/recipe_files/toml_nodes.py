"""Reads TOML as nodes.

tomllib gives no lines. So each statement is parsed again on its own, to learn which keys it sets.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from typing import Any

from pytest_perfparity.core.config_paths import Segment, TreePath
from pytest_perfparity.core.errors import UserError
from pytest_perfparity.recipe_files.nodes import Document, Node, Origin

_LINE_IN_ERROR = re.compile(r"\(at line (\d+)")
# A statement that spans several lines can end only on a line with one of these.
_CLOSERS = ("]", "}", '"""', "'''")


def read_toml(text: str, label: str) -> Document:
    try:
        content = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        line = _LINE_IN_ERROR.search(str(error))
        place = f"{label}:{line[1]}" if line else label
        raise UserError(f"{place}: is not valid TOML: {error}; fix it there") from None
    except RecursionError:
        raise UserError(f"{label}: nests deeper than Python can read; flatten it") from None
    return Document(_node(content, (), _lines_by_path(text), Origin(label, 1)))


def _node(value: Any, path: TreePath, lines: dict[TreePath, int], outer: Origin) -> Node:
    origin = Origin(outer.file, lines.get(path, outer.line))
    if type(value) is dict:
        entries = {key: _node(item, (*path, key), lines, origin) for key, item in value.items()}
        return Node(entries, origin)
    if type(value) is list:
        items = [_node(item, (*path, index), lines, origin) for index, item in enumerate(value)]
        return Node(items, origin)
    return Node(value, origin)


def _lines_by_path(text: str) -> dict[TreePath, int]:
    lines: dict[TreePath, int] = {}
    #: How many tables each array of tables has so far.
    array_sizes: Counter[TreePath] = Counter()
    table: TreePath = ()
    for line, is_header, content in _statements(text):
        if is_header:
            table = _header_path(content, array_sizes)
            lines.setdefault(table, line)
        else:
            for path in _paths_in(content, table):
                lines.setdefault(path, line)
    return lines


def _statements(text: str) -> Iterator[tuple[int, bool, dict[str, Any]]]:
    """Yield the first line of each statement, whether it is a header, and its content."""
    pending: list[str] = []
    for number, line in enumerate(text.split("\n"), start=1):
        pending.append(line)
        if len(pending) > 1 and not any(closer in line for closer in _CLOSERS):
            continue
        try:
            content = tomllib.loads("\n".join(pending))
        except tomllib.TOMLDecodeError:
            continue
        yield number - len(pending) + 1, pending[0].lstrip().startswith("["), content
        pending = []


def _header_path(header: Any, array_sizes: Counter[TreePath]) -> TreePath:
    """Return the path of a header's table. `[[a]]` and `[a.b]` both mean the latest table of a."""
    path: list[Segment] = []
    while header and type(header) is dict:
        [(key, header)] = header.items()
        path.append(key)
        if type(header) is list:
            array_sizes[tuple(path)] += 1
        if tuple(path) in array_sizes:
            path.append(array_sizes[tuple(path)] - 1)
    return tuple(path)


def _paths_in(content: dict[str, Any], prefix: TreePath) -> Iterator[TreePath]:
    for key, value in content.items():
        yield (*prefix, key)
        if type(value) is dict:
            yield from _paths_in(value, (*prefix, key))
