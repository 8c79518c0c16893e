"""A tree as YAML text: sorted keys, one value a line, the same bytes on every machine.

PyYAML's dumpers are ten times slower, write aliases, and differ between their C and Python builds.
"""

import math
import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress, count
from operator import is_not
from typing import Any

from pytest_perfparity.core.config_paths import Segment
from pytest_perfparity.snapshot.tree import Tree, sorted_keys

_BARE = re.compile(r"[A-Za-z_/][A-Za-z0-9_./-]*")
_YAML_WORDS = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})
# A fixed list and not str.isprintable, which follows the Unicode version of the running Python.
_ESCAPED = re.compile(
    '["\\\\\x00-\x1f\x7f-\xa0\xad\u200b-\u200f\u2028-\u202e\u2060-\u206f\ud800-\udfff\ufeff\ufffe\uffff]'
)
_SHORT_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"}
# YAML wants a longer key announced with "? ".
_LONGEST_PLAIN_KEY = 250
_MOST_FORMS = 2000


@dataclass(slots=True)
class _Form:
    """Mappings with these keys at this depth, and the last of them as it was written."""

    labels: list[str]
    #: For each value in the mapping's own order, its place among the sorted lines.
    places: list[int]
    values: tuple[Tree, ...]
    lines: list[str]


class YamlWriter:
    """Configs of one suite share their keys and most of their values, down to the very objects.

    So a writer remembers the last mapping of each form, and writes anew only the values that are not the
    same object as then. That is safe because a tree is never changed once it is captured.
    """

    def __init__(self) -> None:
        self._forms: dict[tuple[str, tuple[Segment, ...]], _Form] = {}

    def dump(self, tree: Tree, indent: str = "") -> str:
        if not _is_block(tree):
            return scalar(tree) + "\n"
        return self._mapping(tree, indent) if type(tree) is dict else self._list(tree, indent)

    def _list(self, items: list[Tree], indent: str) -> str:
        deeper = indent + "  "
        texts = [
            self.dump(item, deeper)[len(deeper) :] if _is_block(item) else scalar(item) + "\n"
            for item in items
        ]
        return f"{indent}- " + f"{indent}- ".join(texts)

    def _mapping(self, tree: dict[Segment, Tree], indent: str) -> str:
        form = self._forms.get((indent, keys := tuple(tree))) or self._new_form(keys, indent)
        values, lines, deeper = tuple(tree.values()), form.lines, indent + "  "
        for index in compress(count(), map(is_not, values, form.values)):
            value = values[index]
            if type(value) is dict and value:
                text = "\n" + self._mapping(value, deeper)
            elif type(value) is list and value:
                text = "\n" + self._list(value, deeper)
            else:
                text = f" {scalar(value)}\n"
            lines[form.places[index]] = form.labels[index] + text
        form.values = values
        return "".join(lines)

    def _new_form(self, keys: tuple[Segment, ...], indent: str) -> _Form:
        if len(self._forms) >= _MOST_FORMS:
            self._forms.clear()
        place_of = {key: place for place, key in enumerate(sorted_keys(keys))}
        labels, places = [_label(key, indent) for key in keys], [place_of[key] for key in keys]
        form = self._forms[indent, keys] = _Form(
            labels, places, (object(),) * len(keys), [""] * len(keys)
        )
        return form


def scalar(value: Any) -> str:
    kind = type(value)
    if kind is str:
        return _string(value)
    if kind is float:
        return _float(value)
    if kind is int:
        return (
            hex(value) if value.bit_length() > 4096 else str(value)
        )  # Python refuses very long decimals
    if kind is bool:
        return "true" if value else "false"
    return "null" if value is None else "{}" if kind is dict else "[]"


def _is_block(tree: Tree) -> bool:
    return type(tree) in (dict, list) and bool(tree)


def _label(key: Segment, indent: str) -> str:
    text = scalar(key)
    return f"{indent}{text}:" if len(text) <= _LONGEST_PLAIN_KEY else f"{indent}? {text}\n{indent}:"


@lru_cache(maxsize=4096)
def _string(value: str) -> str:
    bare = _BARE.fullmatch(value) and value.lower() not in _YAML_WORDS
    return value if bare else f'"{_ESCAPED.sub(_escape, value)}"'


def _float(value: float) -> str:
    if math.isnan(value):
        return ".nan"
    if math.isinf(value):
        return ".inf" if value > 0 else "-.inf"
    text = repr(value)
    return text if "." in text else text.replace("e", ".0e")  # YAML 1.1 reads 1e-05 as text


def _escape(found: re.Match[str]) -> str:
    return _SHORT_ESCAPES.get(found[0]) or f"\\u{ord(found[0]):04x}"
