"""The golden file format: a header with the version, then the tree."""

import re
from typing import Any

from pytest_perfparity.errors import UserError
from pytest_perfparity.snapshot.text import dump
from pytest_perfparity.snapshot.tree import Tree, key_order

FORMAT = 1
HEADER = f"# perfparity golden, format {FORMAT}. Change it with: pytest --update-golden\n"

_VERSION = re.compile(r"^# *perfparity golden, format (\d{1,9})", re.MULTILINE)
_SECTION_START = re.compile(r"\n(?=[^ \n])")


class NewerFormat(UserError):
    """A golden from a later release, which this one must neither judge nor replace."""


def golden_text(tree: Tree) -> str:
    return HEADER + dump(tree)


def format_of(text: str) -> int | None:
    """The version in the header, or None for a file that is no golden."""
    found = _VERSION.search(text, 0, 4096)
    return int(found[1]) if found else None


def parse_golden(text: str, label: str) -> Tree:
    # PyYAML is loaded only when some golden differs.
    from pytest_perfparity.files.documents import load_yaml

    if (version := format_of(text) or FORMAT) > FORMAT:
        raise NewerFormat(f"{label}: has format {version} and this release reads {FORMAT}; upgrade pytest-perfparity")
    tree = load_yaml(text, label)
    if tree is None:
        raise UserError(f"{label}: is empty")
    _check_plain(tree, label)
    return tree


def parse_beside(text: str, label: str, known: Tree, known_text: str) -> Tree:
    """`parse_golden`, faster: the sections that read as in `known_text` are taken from `known` unparsed."""
    if type(known) is not dict or not text.startswith(HEADER):
        return parse_golden(text, label)
    known_sections = _sections(known_text)
    if len(known_sections) != len(known):
        return parse_golden(text, label)
    key_of = dict(zip(known_sections, sorted(known, key=key_order), strict=True))
    sections = _sections(text)
    tree = {}
    for section in sections:
        tree.update({key_of[section]: known[key_of[section]]} if section in key_of else _parse_section(section))
    # Fewer keys than sections: one is repeated, or was edited by hand and may not stand alone.
    return tree if tree and len(tree) == len(sections) else parse_golden(text, label)


def parse_both(old: str, new: str, label: str, whole: bool) -> tuple[Tree, Tree]:
    """Two goldens. Unless they are wanted `whole`, the sections that read the same in both may be left out."""
    if not whole and old.startswith(HEADER) and new.startswith(HEADER):
        shared = set(_sections(old)) & set(_sections(new))
        sides = [[section for section in _sections(text) if section not in shared] for text in (old, new)]
        before, after = ({k: v for section in side for k, v in _parse_section(section).items()} for side in sides)
        if [len(before), len(after)] == list(map(len, sides)):
            return before, after
    return parse_golden(old, label), parse_golden(new, label)


def _sections(text: str) -> list[str]:
    return _SECTION_START.split(text[len(HEADER) :].removesuffix("\n"))


def _parse_section(section: str) -> dict[Any, Tree]:
    """The one entry of a section that is just as `dump` writes it, else nothing."""
    try:
        tree = parse_golden(section, "")
    except UserError:
        return {}
    return tree if type(tree) is dict and len(tree) == 1 and dump(tree) == section + "\n" else {}


def _check_plain(tree: Any, label: str) -> None:
    if type(tree) is dict:
        for key in tree:
            if type(key) not in (str, int):
                raise UserError(f"{label}: has the key {key!r}, which is neither text nor a whole number")
    if type(tree) in (dict, list):
        for member in tree.values() if type(tree) is dict else tree:
            _check_plain(member, label)
    elif type(tree) not in (type(None), bool, int, float, str):
        raise UserError(f"{label}: holds a {type(tree).__name__}, which no golden does")
