"""Paths into a config (`model.layers[2]`, `env["A.B"]`) and the globs that select them."""

import json
import re
from collections.abc import Iterable

from pytest_perfparity.core.errors import UserError

Segment = str | int
TreePath = tuple[Segment, ...]

ROOT = "(root)"
_SEGMENT = re.compile(
    r"""(?P<dot>\.?)(?:\[(?P<index>-?[\d*]+)\]|\[(?P<quoted>"(?:[^"\\]|\\.)*"|'[^']*')\]|(?P<name>[^.\[\]]+))"""
)


def format_path(path: TreePath) -> str:
    parts = []
    for segment in path:
        if isinstance(segment, int):
            parts.append(f"[{segment}]")
        elif segment.isidentifier():
            parts.append(f".{segment}")
        else:
            parts.append(f"[{json.dumps(segment, ensure_ascii=False)}]")
    return "".join(parts).removeprefix(".") or ROOT


def parse_path(text: str) -> TreePath:
    """The segments of a path or glob. An index that holds a `*` stays text."""
    if text == ROOT:
        return ()
    segments: list[Segment] = []
    position = 0
    while position < len(text) or not segments:
        found = _SEGMENT.match(text, position)
        if not found or bool(found["dot"]) != bool(found["name"] and position):
            raise UserError(
                f'{text!r} is not a path; write it like model.num_layers, layout[2] or env["A.B"]'
            )
        segments.append(_segment_of(found))
        position = found.end()
    return tuple(segments)


def _segment_of(found: re.Match[str]) -> Segment:
    if index := found["index"]:
        return index if "*" in index else int(index)
    if quoted := found["quoted"]:
        try:
            return str(json.loads(quoted))
        except ValueError:
            return quoted[1:-1]
    return found["name"]


class PathGlobs:
    """A set of path globs, read one segment at a time while a tree is walked.

    Each instance is a position in the walk. Steps are remembered, so hundreds of configs with the
    same fields pay for matching once.
    """

    def __init__(self, globs: Iterable[str] = ()) -> None:
        self._settle({(glob, parse_path(glob)) for glob in globs})

    def _settle(self, pending: set[tuple[str, TreePath]]) -> None:
        for glob, rest in list(pending):
            while rest[:1] == ("**",):  # it may cross no segment at all
                rest = rest[1:]
                pending.add((glob, rest))
        self._pending = frozenset(pending)
        self._children: dict[Segment, PathGlobs] = {}
        #: The globs that match here or above.
        self.matched = frozenset(glob for glob, rest in pending if not rest)
        #: False once nothing below can match.
        self.alive = bool(pending)

    def child(self, segment: Segment) -> "PathGlobs":
        if not self.alive:
            return self
        if segment not in self._children:
            pending = {
                (glob, rest if not rest or rest[0] == "**" else rest[1:])
                for glob, rest in self._pending
                if not rest or _fits(rest[0], segment)
            }
            if pending == self._pending:
                self._children[segment] = self
            else:
                self._children[segment] = child = PathGlobs()
                child._settle(pending)
        return self._children[segment]

    def covering(self, path: TreePath) -> frozenset[str]:
        position = self
        for segment in path:
            position = position.child(segment)
        return position.matched


def _fits(wanted: Segment, segment: Segment) -> bool:
    if isinstance(wanted, int) or "*" not in wanted:
        return wanted == segment
    pattern = ".*".join(map(re.escape, re.split(r"\*+", wanted)))
    return re.fullmatch(pattern, str(segment), re.DOTALL) is not None
