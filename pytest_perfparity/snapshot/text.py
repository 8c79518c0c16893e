"""A tree as YAML text: sorted keys, one value a line, the same bytes on every machine.

PyYAML's dumpers are ten times slower, write aliases, and differ between their C and Python builds.
"""

import math
import re
from typing import Any

from pytest_perfparity.paths import Segment
from pytest_perfparity.snapshot.tree import Tree, key_order

_BARE = re.compile(r"[A-Za-z_/][A-Za-z0-9_./-]*")
_YAML_WORDS = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})
# A fixed list and not str.isprintable, which follows the Unicode version of the running Python.
_ESCAPED = re.compile(
    '["\\\\\x00-\x1f\x7f-\xa0\xad\u200b-\u200f\u2028-\u202e\u2060-\u206f\ud800-\udfff\ufeff\ufffe\uffff]'
)
_SHORT_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"}
# YAML wants a longer key announced with "? ".
_LONGEST_PLAIN_KEY = 250


def dump(tree: Tree) -> str:
    return _block(tree, "") if _is_block(tree) else scalar(tree) + "\n"


def scalar(value: Any) -> str:
    kind = type(value)
    if kind is str:
        bare = _BARE.fullmatch(value) and value.lower() not in _YAML_WORDS
        return str(value) if bare else f'"{_ESCAPED.sub(_escape, value)}"'
    if kind is float:
        return _float(value)
    if kind is int:
        return hex(value) if value.bit_length() > 4096 else str(value)  # Python refuses very long decimals
    if kind is bool:
        return "true" if value else "false"
    return "null" if value is None else "{}" if kind is dict else "[]"


def _is_block(tree: Tree) -> bool:
    return type(tree) in (dict, list) and bool(tree)


def _block(tree: Tree, indent: str) -> str:
    deeper = indent + "  "
    if type(tree) is list:
        return "".join(
            f"{indent}- {_block(item, deeper)[len(deeper) :]}" if _is_block(item) else f"{indent}- {scalar(item)}\n"
            for item in tree
        )
    return "".join(
        _label(key, indent) + (f"\n{_block(tree[key], deeper)}" if _is_block(tree[key]) else f" {scalar(tree[key])}\n")
        for key in sorted(tree, key=key_order)
    )


def _label(key: Segment, indent: str) -> str:
    text = scalar(key)
    return f"{indent}{text}:" if len(text) <= _LONGEST_PLAIN_KEY else f"{indent}? {text}\n{indent}:"


def _float(value: float) -> str:
    if math.isnan(value):
        return ".nan"
    if math.isinf(value):
        return ".inf" if value > 0 else "-.inf"
    text = repr(value)
    return text if "." in text else text.replace("e", ".0e")  # YAML 1.1 reads 1e-05 as text


def _escape(found: re.Match[str]) -> str:
    return _SHORT_ESCAPES.get(found[0]) or f"\\u{ord(found[0]):04x}"
