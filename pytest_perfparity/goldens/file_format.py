"""The golden file format: a header with the version, then the tree."""

import re
from typing import Any

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.goldens.yaml_writer import YamlWriter
from pytest_perfparity.snapshot.tree import Tree, sorted_keys

FORMAT = 1
HEADER = f"# perfparity golden, format {FORMAT}. Change it with: pytest --update-golden\n"

_VERSION = re.compile(r"^# *perfparity golden, format (\d{1,9})", re.MULTILINE)


class NewerFormat(UserError):
    """A golden from a later release, which this one must neither judge nor replace."""


def golden_text(tree: Tree, writer: YamlWriter | None = None) -> str:
    return HEADER + (writer or YamlWriter()).dump(tree)


def format_version(text: str) -> int | None:
    """The version in the header, or None for a file that is no golden."""
    found = _VERSION.search(text, 0, 4096)
    return int(found[1]) if found else None


def parse_golden(text: str, label: str) -> Tree:
    # PyYAML is loaded only when some golden differs.
    from pytest_perfparity.core.files.documents import load_yaml

    if (version := format_version(text) or FORMAT) > FORMAT:
        raise NewerFormat(
            f"{label}: has format {version} and this release reads {FORMAT}; upgrade pytest-perfparity"
        )
    tree = load_yaml(text, label)
    if tree is None:
        raise UserError(f"{label}: is empty")
    _check_plain(tree, label)
    return tree


def parse_changed_entries(text: str, label: str, known: Tree, known_text: str) -> Tree:
    """`parse_golden`, faster: what reads as in `known_text` is taken from `known` and not parsed."""
    if text.startswith(HEADER) and text.endswith("\n"):
        tree = _patched(text[len(HEADER) : -1], known_text[len(HEADER) : -1], known, "")
        if tree is not None:
            return tree
    return parse_golden(text, label)


def parse_both(old: str, new: str, label: str, whole: bool) -> tuple[Tree, Tree]:
    """Two goldens. Unless they are wanted `whole`, what reads the same in both may be left out."""
    are_ours = all(text.startswith(HEADER) and text.endswith("\n") for text in (old, new))
    parts = (
        _unshared(old[len(HEADER) : -1], new[len(HEADER) : -1]) if are_ours and not whole else None
    )
    return parts or (parse_golden(old, label), parse_golden(new, label))


# The functions below take text apart by its indentation. That is right only for text just as a Writer
# gives it, so each piece that is parsed must write back to itself, and they give None at any doubt.


def _patched(block: str, known_block: str, known: Tree, indent: str) -> Tree:
    entries, known_entries = _entries(block, indent), _entries(known_block, indent)
    if type(known) is not dict or len(known_entries) != len(known):
        return None
    key_of = dict(zip(known_entries, sorted_keys(known), strict=True))
    tree, by_head = dict(known), {}
    for entry in key_of.keys() - entries:
        key = key_of[entry]
        by_head[entry.partition("\n")[0]] = key, entry, tree.pop(key)
    for entry in set(entries).difference(known_entries):
        head, _, body = entry.partition("\n")
        key, twin, value = by_head.get(head, ("", "", None))
        inner = (
            _patched(body, twin.partition("\n")[2], value, indent + "  ") if body and twin else None
        )
        tree.update({key: inner} if inner else _parse_entry(entry, indent))
    return (
        tree if tree and len(tree) == len(entries) else None
    )  # else a key is repeated, or a piece is odd


def _unshared(old: str, new: str) -> tuple[Tree, Tree] | None:
    old_entries, new_entries = _entries(old, ""), _entries(new, "")
    olds, news = set(old_entries).difference(new_entries), set(new_entries).difference(old_entries)
    if len(set(old_entries)) < len(old_entries) or len(set(new_entries)) < len(new_entries):
        return None
    before, after = (
        {k: v for e in side for k, v in _parse_entry(e, "").items()} for side in (olds, news)
    )
    return (before, after) if (len(before), len(after)) == (len(olds), len(news)) else None


def _entries(block: str, indent: str) -> list[str]:
    return re.split(f"\n(?={indent}[^ \n])", block)


def _parse_entry(entry: str, indent: str) -> dict[Any, Tree]:
    try:
        tree = parse_golden(entry, "")
    except UserError:
        return {}
    return (
        tree
        if type(tree) is dict and len(tree) == 1 and YamlWriter().dump(tree, indent) == entry + "\n"
        else {}
    )


def _check_plain(tree: Any, label: str) -> None:
    if type(tree) is dict:
        for key in tree:
            if type(key) not in (str, int):
                raise UserError(
                    f"{label}: has the key {key!r}, which is neither text nor a whole number"
                )
    if type(tree) in (dict, list):
        for member in tree.values() if type(tree) is dict else tree:
            _check_plain(member, label)
    elif type(tree) not in (type(None), bool, int, float, str):
        raise UserError(f"{label}: holds a {type(tree).__name__}, which no golden does")
