"""Writes a tree as YAML: sorted keys, one value per line, and the same bytes on every machine.

PyYAML's dumpers are ten times slower, write aliases, and differ between its C and Python builds.
"""

import math
import re
from dataclasses import dataclass
from functools import lru_cache

from pytest_perfparity.core.config_paths import Segment
from pytest_perfparity.core.escaping import INVISIBLE, escape_unnormalized
from pytest_perfparity.snapshot.identity import replaced_indices
from pytest_perfparity.snapshot.tree import MAX_DECIMAL_BITS, Tree, sorted_keys

INDENT = "  "

# A string needs no quotes if it matches this pattern and is not one of the keywords.
_UNQUOTED = re.compile(r"[A-Za-z_/][A-Za-z0-9_./-]*")
_YAML_KEYWORDS = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})
_NEEDS_ESCAPE = re.compile(f'["\\\\\t\n{INVISIBLE}]')
_SHORT_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"}
# YAML limits the length of an ordinary key, so a longer key is introduced with "? ".
_MAX_PLAIN_KEY_LENGTH = 250
_MAX_CACHED_MAPPINGS = 2000
_NOT_WRITTEN = object()


@dataclass(slots=True)
class _CachedLines:
    """The text of the last mapping that was written with certain keys at a certain depth."""

    #: The text of each key, up to its colon. This and the next two are in the mapping's own order.
    labels: list[str]
    #: The index in `lines` of each key.
    positions: list[int]
    values: tuple[Tree, ...]
    #: The text of each key with its value, in sorted order.
    lines: list[str]


class YamlWriter:
    """Writes trees as YAML, and is fastest when it writes many similar trees.

    The configs of one suite share their keys and most of their values, down to the very objects.
    So the writer remembers the last mapping with each set of keys, and formats only the values
    that are different objects. That is safe because a tree never changes once it is captured.
    """

    def __init__(self) -> None:
        self._cache: dict[tuple[str, tuple[Segment, ...]], _CachedLines] = {}

    def dump(self, tree: Tree, indent: str = "") -> str:
        """Return the tree as YAML text that ends with a newline."""
        if not _is_block(tree):
            return _format_scalar(tree) + "\n"
        if type(tree) is dict:
            return self._dump_mapping(tree, indent)
        return self._dump_list(tree, indent)

    def _dump_list(self, items: list[Tree], indent: str) -> str:
        child_indent = indent + INDENT
        lines = []
        for item in items:
            if _is_block(item):
                # The dash replaces the indentation of the item's first line.
                text = self.dump(item, child_indent).removeprefix(child_indent)
                lines.append(f"{indent}- {text}")
            else:
                lines.append(f"{indent}- {_format_scalar(item)}\n")
        return "".join(lines)

    def _dump_mapping(self, tree: dict[Segment, Tree], indent: str) -> str:
        keys = tuple(tree)
        cached = self._cache.get((indent, keys))
        if cached is None:
            cached = self._add_to_cache(keys, indent)

        values = tuple(tree.values())
        child_indent = indent + INDENT
        for index in replaced_indices(cached.values, values):
            value = values[index]
            if type(value) is dict and value:
                text = "\n" + self._dump_mapping(value, child_indent)
            elif type(value) is list and value:
                text = "\n" + self._dump_list(value, child_indent)
            else:
                text = f" {_format_scalar(value)}\n"
            cached.lines[cached.positions[index]] = cached.labels[index] + text
        cached.values = values
        return "".join(cached.lines)

    def _add_to_cache(self, keys: tuple[Segment, ...], indent: str) -> _CachedLines:
        if len(self._cache) >= _MAX_CACHED_MAPPINGS:
            self._cache.clear()
        position_of = {key: position for position, key in enumerate(sorted_keys(keys))}
        cached = _CachedLines(
            labels=[_format_label(key, indent) for key in keys],
            positions=[position_of[key] for key in keys],
            values=(_NOT_WRITTEN,) * len(keys),
            lines=[""] * len(keys),
        )
        self._cache[indent, keys] = cached
        return cached


def _is_block(tree: Tree) -> bool:
    """Return whether the tree needs lines of its own. An empty container does not."""
    return type(tree) in (dict, list) and bool(tree)


def _format_label(key: Segment, indent: str) -> str:
    text = _format_scalar(key)
    if len(text) > _MAX_PLAIN_KEY_LENGTH:
        return f"{indent}? {text}\n{indent}:"
    return f"{indent}{text}:"


def _format_scalar(value: Tree) -> str:
    """Format a leaf of a tree, or an empty container."""
    cls = type(value)
    if cls is str:
        return _format_string(value)
    if cls is float:
        return _format_float(value)
    if cls is int:
        if value.bit_length() > MAX_DECIMAL_BITS:
            return hex(value)
        return str(value)
    if cls is bool:
        return "true" if value else "false"
    if value is None:
        return "null"
    if cls is dict:
        return "{}"
    return "[]"


@lru_cache(maxsize=4096)
def _format_string(value: str) -> str:
    if _UNQUOTED.fullmatch(value) and value.lower() not in _YAML_KEYWORDS:
        return value
    escaped = _NEEDS_ESCAPE.sub(lambda match: _escape(match[0]), value)
    return f'"{escape_unnormalized(escaped, _escape)}"'


def _format_float(value: float) -> str:
    if math.isnan(value):
        return ".nan"
    if math.isinf(value):
        return ".inf" if value > 0 else "-.inf"
    text = repr(value)
    if "." in text:
        return text
    return text.replace("e", ".0e")  # YAML 1.1 reads 1e-05 as a string, but 1.0e-05 as a float.


def _escape(character: str) -> str:
    if character in _SHORT_ESCAPES:
        return _SHORT_ESCAPES[character]
    if ord(character) > 0xFFFF:
        return f"\\U{ord(character):08x}"
    return f"\\u{ord(character):04x}"
