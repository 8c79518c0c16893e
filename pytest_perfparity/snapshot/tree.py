"""The plain tree that every config is captured to.

A tree is None, a bool, an int, a float, a str, a list of trees, or a dict of trees whose keys are str
or int. Everything else is spelled in those terms, so that no two values share a spelling:

- an *atom* is a string such as `<enum acme.Precision.BF16 = "bf16">`;
- an object is a dict with `__class__`;
- a tuple or set keeps its members under `__items__`, and a number of a special type its value under
  `__value__`. Those two keys are no part of a path.
"""

import json
import math
import re
from collections.abc import Collection
from typing import Any

from pytest_perfparity.core.config_paths import Segment, TreePath

Tree = Any

CLASS = "__class__"
ITEMS = "__items__"
VALUE = "__value__"
ATTRIBUTES = "__attributes__"
TRANSPARENT_KEYS = frozenset({ITEMS, VALUE})
RESERVED_KEYS = frozenset({CLASS, ITEMS, VALUE, ATTRIBUTES})
SET_CLASSES = ("set", "frozenset")

#: Holds the place of an ignored list item, so that the later ones keep their indices.
IGNORED = "<ignored item>"

_ATOM = re.compile(r"<[a-z]+ .*>", re.DOTALL)
_SURROGATE = re.compile("[\ud800-\udfff]")


def atom(kind: str, text: object) -> str:
    return f"<{kind} {text}>"


def literal(text: str) -> str:
    """A user's string, wrapped if it could be taken for an atom."""
    if not text.isascii() and _SURROGATE.search(
        text
    ):  # as in a file name that is not UTF-8; libyaml refuses it
        return atom("escaped", text.encode("unicode_escape").decode())
    return atom("str", text) if text[:1] == "<" and _ATOM.fullmatch(text) else text


def literal_key(key: str) -> str:
    return atom("str", key) if key in RESERVED_KEYS else literal(key)


def segment_of(key: Segment) -> Segment:
    """The key as it appears in a path."""
    return (
        key[5:-1] if isinstance(key, str) and key.startswith("<str ") and key.endswith(">") else key
    )


def below(path: TreePath, key: Segment) -> TreePath:
    return path if key in TRANSPARENT_KEYS else (*path, segment_of(key))


def is_set(tree: Tree) -> bool:
    return type(tree) is dict and tree.get(CLASS) in SET_CLASSES and ITEMS in tree


def sorted_keys(keys: Collection[Segment]) -> list[Segment]:
    """The class first, then numbers, then text."""
    try:
        ordered = sorted(keys)
    except TypeError:
        ordered = sorted(keys, key=lambda key: (isinstance(key, str), key))
    if CLASS in keys:
        ordered.remove(CLASS)
        ordered.insert(0, CLASS)
    return ordered


def has_values(tree: Tree) -> bool:
    """False for a tree of nothing but class names, empty containers and ignored items."""
    if type(tree) is dict:
        return any(has_values(value) for key, value in tree.items() if key != CLASS)
    return any(map(has_values, tree)) if type(tree) is list else tree != IGNORED


def inline(tree: Tree) -> str:
    """The tree on one line, for people and for sorting. Different trees give different text."""
    if type(tree) is list:
        return f"[{', '.join(map(inline, tree))}]"
    if type(tree) is dict:
        return _inline_mapping(tree)
    if type(tree) is str:
        if tree in ("<float nan>", "<float inf>", "<float -inf>"):
            return tree[7:-1]
        return tree if _ATOM.fullmatch(tree) else json.dumps(tree, ensure_ascii=False)
    return hex(tree) if type(tree) is int and tree.bit_length() > 4096 else repr(tree)


def _inline_mapping(tree: dict[Segment, Tree]) -> str:
    name = tree.get(CLASS)
    if len(tree) == 2 and type(tree.get(ITEMS)) is list and name in ("tuple", "set"):
        members = inline(tree[ITEMS])[1:-1]
        return f"({members})" if name == "tuple" else f"{{{members}}}" if members else "set()"
    keys = sorted_keys(tree)
    if type(name) is not str:
        return "{" + ", ".join(f"{inline(key)}: {inline(tree[key])}" for key in keys) + "}"
    labels = {key: "" if key in TRANSPARENT_KEYS else f"{key}=" for key in keys[1:]}
    return f"{name}({', '.join(label + inline(tree[key]) for key, label in labels.items())})"


def to_json(tree: Tree) -> Any:
    """The tree in strict JSON, which has no NaN, no infinity and only text keys."""
    if type(tree) is dict:
        return {
            key if type(key) is str else atom("int", key): to_json(value)
            for key, value in tree.items()
        }
    if type(tree) is list:
        return [to_json(item) for item in tree]
    if type(tree) is int and tree.bit_length() > 4096:
        return atom("int", hex(tree))
    return atom("float", tree) if type(tree) is float and not math.isfinite(tree) else tree
