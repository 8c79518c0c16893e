"""The golden file format: a header with the format's version, followed by the tree as YAML."""

import re

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.goldens.partial_parsing import parse_differing_entries, patch_known_tree
from pytest_perfparity.goldens.yaml_reader import parse_tree
from pytest_perfparity.goldens.yaml_writer import YamlWriter
from pytest_perfparity.snapshot.tree import Tree

FORMAT = 1
HEADER = f"# perfparity golden, format {FORMAT}. Change it with: pytest --update-golden\n"
#: The header is looked for only this far into a file.
HEADER_SEARCH_LIMIT = 4096

_VERSION = re.compile(r"^# *perfparity golden, format (\d{1,9})", re.MULTILINE)


class NewerFormat(UserError):
    """A golden is from a later release. This release must neither compare nor replace it."""


def golden_text(tree: Tree, writer: YamlWriter | None = None) -> str:
    """Return the contents of the golden for this tree. Reusing a writer makes this faster."""
    if writer is None:
        writer = YamlWriter()
    return HEADER + writer.dump(tree)


def format_version(text: str) -> int | None:
    """Return the version in the header, or None if the text is not a golden."""
    match = _VERSION.search(text, 0, HEADER_SEARCH_LIMIT)
    if match is None:
        return None
    return int(match[1])


def parse_golden(text: str, label: str) -> Tree:
    """Return the tree in a golden. `label` names the file in error messages."""
    version = format_version(text)
    if version is not None and version > FORMAT:
        raise NewerFormat(
            f"{label}: has format {version} and this release reads {FORMAT}; "
            "upgrade pytest-perfparity"
        )
    return parse_tree(text, label)


def parse_changed_entries(text: str, label: str, known: Tree, known_text: str) -> Tree:
    """Return the same as `parse_golden`, but faster for a golden that resembles a known one.

    `known_text` is the golden text of the tree `known`. Entries that are the same in both texts
    are taken from that tree instead of being parsed.
    """
    if _has_standard_frame(text):
        tree = patch_known_tree(_body(text), known, _body(known_text))
        if tree is not None:
            return tree
    return parse_golden(text, label)


def parse_both(old: str, new: str, label: str, whole: bool) -> tuple[Tree, Tree]:
    """Parse two versions of a golden. Unless `whole` is set, shared entries may be left out."""
    if not whole and _has_standard_frame(old) and _has_standard_frame(new):
        trees = parse_differing_entries(_body(old), _body(new))
        if trees is not None:
            return trees
    return parse_golden(old, label), parse_golden(new, label)


def _has_standard_frame(text: str) -> bool:
    """Return whether the text starts and ends exactly as `golden_text` writes it."""
    return text.startswith(HEADER) and text.endswith("\n")


def _body(text: str) -> str:
    """Return the text without its header and its final newline."""
    return text[len(HEADER) : -1]
