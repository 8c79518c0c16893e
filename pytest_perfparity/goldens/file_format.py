"""The files in a golden folder: a header that says what the file is, followed by a tree as YAML."""

import re
from dataclasses import dataclass
from enum import StrEnum

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.text import encoding_of
from pytest_perfparity.goldens.partial_parsing import parse_differing_entries, patch_known_tree
from pytest_perfparity.goldens.yaml_reader import parse_tree
from pytest_perfparity.goldens.yaml_writer import YamlWriter
from pytest_perfparity.snapshot.tree import Tree

FORMAT = 2
DEFAULTS_CASE = "_defaults"
DEFAULTS_FILE = f"{DEFAULTS_CASE}.yaml"
#: The header is looked for only this far into a file.
HEADER_SEARCH_LIMIT = 4096

_HOW_TO_CHANGE = "Change it with: pytest --update-golden"
DEFAULTS_HEADER = f"# perfparity defaults, format {FORMAT}. {_HOW_TO_CHANGE}\n"

_HEADER = re.compile(
    r"^# *perfparity (?P<kind>golden|defaults), format (?P<version>\d{1,9})(?P<compact>, compact)?",
    re.MULTILINE,
)


class GoldenLayout(StrEnum):
    """The values of a suite's `goldens` setting."""

    FULL = "full"
    COMPACT = "compact"
    NONE = "none"


class NewerFormat(UserError):
    """A golden is from a later release. This release must neither compare nor replace it."""


@dataclass(frozen=True)
class Header:
    """The first line of a golden. Each file says how to read it, whatever the settings say."""

    version: int = FORMAT
    #: The file holds only what differs from the suite's defaults.
    is_compact: bool = False

    @property
    def text(self) -> str:
        layout = ""
        if self.is_compact:
            layout = f", compact: the other values are in {DEFAULTS_FILE}"
        return f"# perfparity golden, format {self.version}{layout}. {_HOW_TO_CHANGE}\n"


WHOLE = Header()
COMPACT = Header(is_compact=True)


def golden_text(tree: Tree, writer: YamlWriter | None = None, header: Header = WHOLE) -> str:
    """Return the contents of the golden for this tree. Reusing a writer makes this faster."""
    if writer is None:
        writer = YamlWriter()
    return header.text + writer.dump(tree)


def read_header(text: str) -> Header | None:
    """Return the header, or None if the text is not a case's golden."""
    match = _HEADER.search(text, 0, HEADER_SEARCH_LIMIT)
    if match is None or match["kind"] != "golden":
        return None
    return Header(int(match["version"]), is_compact=bool(match["compact"]))


def header_of_bytes(data: bytes) -> Header | None:
    """Like `read_header`, for a file in any encoding."""
    start = data[:HEADER_SEARCH_LIMIT]
    return read_header(start.decode(encoding_of(start), "replace"))


def is_defaults(text: str) -> bool:
    match = _HEADER.search(text, 0, HEADER_SEARCH_LIMIT)
    return match is not None and match["kind"] == "defaults"


def parse_golden(text: str, label: str) -> Tree:
    """Return the tree in a file, as it is written. `label` names the file in error messages."""
    match = _HEADER.search(text, 0, HEADER_SEARCH_LIMIT)
    if match and int(match["version"]) > FORMAT:
        raise NewerFormat(
            f"{label}: has format {match['version']} and this release reads {FORMAT}; "
            "upgrade pytest-perfparity"
        )
    return parse_tree(text, label)


def parse_changed_entries(text: str, label: str, known: Tree, known_text: str) -> Tree:
    """Return the same as `parse_golden`, but faster for a golden that resembles a known one.

    `known_text` is the golden text of the tree `known`. Entries that are the same in both texts
    are taken from that tree instead of being parsed.
    """
    if _have_the_same_frame(text, known_text):
        tree = patch_known_tree(_body(text), known, _body(known_text))
        if tree is not None:
            return tree
    return parse_golden(text, label)


def parse_without_shared_entries(old: str, new: str) -> tuple[Tree, Tree] | None:
    """Parse only the top-level entries in which two whole goldens differ, if that is possible."""
    if not _have_the_same_frame(old, new):
        return None
    return parse_differing_entries(_body(old), _body(new))


def _have_the_same_frame(first: str, second: str) -> bool:
    """Return whether both texts start and end exactly as `golden_text` writes them."""
    header = read_header(first)
    if header is None or header.version > FORMAT:
        return False
    return all(text.startswith(header.text) and text.endswith("\n") for text in (first, second))


def _body(text: str) -> str:
    """Return the text without its header and its final newline."""
    return text[text.index("\n") + 1 : -1]
