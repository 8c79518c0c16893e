"""The plain tree that every config is captured as.

A tree is None, a bool, an int, a float, a str, a list of trees, or a dict of trees whose keys are
str or int. Every other value is written in those terms, and no two values are written the same way:

- An *atom* is a string such as `<enum acme.Precision.BF16 = 'bf16'>`.
- An object is a dict with the key `__class__`.
- A tuple or set keeps its members under `__items__`. A number of a special type keeps its value
  under `__value__`. These two keys are *transparent*: they do not appear in paths.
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

#: Replaces an ignored list item, so that the later items keep their indices.
IGNORED = "<ignored item>"
#: Python refuses to convert very long integers to decimal, so longer ones are written in hex.
MAX_DECIMAL_BITS = 4096

_ATOM = re.compile(r"<[a-z]+ .*>", re.DOTALL)
_SURROGATE = re.compile("[\ud800-\udfff]")
# How to show the atoms that `to_json` makes of floats that are not finite.
_NON_FINITE_ATOMS = {"<float nan>": "nan", "<float inf>": "inf", "<float -inf>": "-inf"}


def atom(kind: str, text: object) -> str:
    return f"<{kind} {text}>"


def literal(text: str) -> str:
    """Return the tree for a user's string. It is wrapped if it could be mistaken for an atom."""
    # A file name that is not UTF-8 contains surrogates, which libyaml refuses to read.
    if not text.isascii() and _SURROGATE.search(text):
        return atom("escaped", text.encode("unicode_escape").decode())
    if text.startswith("<") and _ATOM.fullmatch(text):
        return atom("str", text)
    return text


def literal_key(key: str) -> str:
    """Like `literal`, but also wrap the keys that have a meaning of their own in a tree."""
    if key in RESERVED_KEYS:
        return atom("str", key)
    return literal(key)


def segment_of(key: Segment) -> Segment:
    """Return the key as it appears in a path, without the wrapping of `literal_key`."""
    if isinstance(key, str) and key.startswith("<str ") and key.endswith(">"):
        return key.removeprefix("<str ").removesuffix(">")
    return key


def child_path(path: TreePath, key: Segment) -> TreePath:
    """Return the path of the value that the mapping at `path` holds under `key`."""
    if key in TRANSPARENT_KEYS:
        return path
    return (*path, segment_of(key))


def is_set(tree: Tree) -> bool:
    return type(tree) is dict and tree.get(CLASS) in SET_CLASSES and ITEMS in tree


def is_non_finite(value: object) -> bool:
    """Return whether the value is NaN or infinite."""
    return isinstance(value, float) and not math.isfinite(value)


def sorted_keys(keys: Collection[Segment]) -> list[Segment]:
    """Return the keys in the order of a golden: the class first, then numbers, then text."""
    try:
        ordered = sorted(keys)
    except TypeError:  # There are both numbers and text.
        ordered = sorted(keys, key=lambda key: (isinstance(key, str), key))
    if CLASS in keys:
        ordered.remove(CLASS)
        ordered.insert(0, CLASS)
    return ordered


def has_values(tree: Tree) -> bool:
    """Return False for a tree that has only class names, empty containers and ignored items."""
    if type(tree) is dict:
        return any(has_values(value) for key, value in tree.items() if key != CLASS)
    if type(tree) is list:
        return any(map(has_values, tree))
    return bool(tree != IGNORED)


def inline(tree: Tree) -> str:
    """Return the tree on one line, for display and sorting. Different trees give different text."""
    if type(tree) is list:
        return f"[{_inline_items(tree)}]"
    if type(tree) is dict:
        return _inline_mapping(tree)
    if type(tree) is str:
        if _ATOM.fullmatch(tree):
            return _NON_FINITE_ATOMS.get(tree, tree)
        return json.dumps(tree, ensure_ascii=False)
    if type(tree) is int and tree.bit_length() > MAX_DECIMAL_BITS:
        return hex(tree)
    return repr(tree)


def _inline_items(items: list[Tree]) -> str:
    return ", ".join(map(inline, items))


def _inline_mapping(tree: dict[Segment, Tree]) -> str:
    class_name = tree.get(CLASS)
    if type(class_name) is not str:
        entries = [f"{inline(key)}: {inline(tree[key])}" for key in sorted_keys(tree)]
        return "{" + ", ".join(entries) + "}"

    has_only_items = len(tree) == 2 and type(tree.get(ITEMS)) is list
    if has_only_items and class_name == "tuple":
        return f"({_inline_items(tree[ITEMS])})"
    if has_only_items and class_name == "set":
        if not tree[ITEMS]:
            return "set()"
        return "{" + _inline_items(tree[ITEMS]) + "}"

    arguments = []
    for key in sorted_keys(tree):
        if key in TRANSPARENT_KEYS:
            arguments.append(inline(tree[key]))
        elif key != CLASS:
            arguments.append(f"{key}={inline(tree[key])}")
    return f"{class_name}({', '.join(arguments)})"


def to_json(tree: Tree) -> Any:
    """Return the tree as strict JSON data, which has no NaN, no infinity and only text keys."""
    if type(tree) is dict:
        data = {}
        for key, value in tree.items():
            json_key = key if type(key) is str else atom("int", key)
            data[json_key] = to_json(value)
        return data
    if type(tree) is list:
        return [to_json(item) for item in tree]
    if type(tree) is int and tree.bit_length() > MAX_DECIMAL_BITS:
        return atom("int", hex(tree))
    if type(tree) is float and not math.isfinite(tree):
        return atom("float", tree)
    return tree
