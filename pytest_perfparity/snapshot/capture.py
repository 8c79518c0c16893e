"""Capture: any config to a plain tree, the same in every process, checkout and Python version."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum
from itertools import compress, count
from operator import is_not
from pathlib import Path
from types import FunctionType
from typing import Any

from pytest_perfparity.core.config_paths import PathGlobs, Segment, TreePath, format_path
from pytest_perfparity.core.errors import UserError, format_exception
from pytest_perfparity.core.secrets import REDACTED, Secrets
from pytest_perfparity.snapshot import tree as trees
from pytest_perfparity.snapshot.converters import Converters, is_registered
from pytest_perfparity.snapshot.forms import Atom, NoStableForm, Record
from pytest_perfparity.snapshot.naming import is_importable, qualified_name
from pytest_perfparity.snapshot.portable import Portable
from pytest_perfparity.snapshot.tree import Tree

#: Real configs nest about 10 deep and hold about 1,000 values.
DEEPEST_CONFIG = 100
MOST_VALUES = 1_000_000

_MOST_REMEMBERED = 10_000
# A shorter value under a key such as `secret_backend` may be a word that other settings use too.
_SHORTEST_COPIED_SECRET = 12
_CAPTURE_AGAIN = object()
_AS_THEY_ARE = frozenset({type(None), bool, int, float})
_TEXT = frozenset({str})
_NO_GLOBS = PathGlobs()


@dataclass(frozen=True, slots=True)
class Snapshot:
    tree: Tree
    redacted: frozenset[str]
    #: The `ignore` globs that matched something.
    ignored: frozenset[str]

    @property
    def is_empty(self) -> bool:
        """True if there is nothing to compare: the config is a mere name or has no field, or `ignore` took them all."""
        if self.tree is None or (
            type(self.tree) is str and self.tree.startswith(("<class ", "<function "))
        ):
            return True
        if self.ignored:
            return not trees.has_values(self.tree)
        return self.tree == [] or (type(self.tree) is dict and self.tree.keys() <= {trees.CLASS})


@dataclass(frozen=True, slots=True)
class _Precedent:
    """The first mapping met with some keys. Later ones hold the very same objects wherever a default stands."""

    #: Its values, with a marker for each whose tree may not be reused.
    values: tuple[Any, ...]
    tree: dict[Segment, Tree]
    #: The keys that are ignored, secret or spelled differently in a tree.
    special: frozenset[str]


class Capturer:
    """Captures the configs of one suite, and remembers what is the same for all of them."""

    def __init__(self, root: Path, secrets: Secrets, ignore: Iterable[str] = ()) -> None:
        self.secrets = secrets
        self.ignore = PathGlobs(ignore)
        self.describers = Converters()
        self.portable = Portable(root, secrets)
        self.precedents: dict[tuple[PathGlobs, tuple[str, ...]], _Precedent] = {}
        #: The tree of each string met so far that holds no secret.
        self.strings: dict[str, str] = {}

    def capture(self, config: Any) -> Snapshot:
        if (
            self.portable.read_environment()
            or len(self.precedents) + len(self.strings) > _MOST_REMEMBERED
        ):
            self.precedents.clear()
            self.strings.clear()
        walk = _Walk(self)
        tree = None if self.ignore.matched else walk.value(config, (), self.ignore, secret=False)
        if copied := [
            value for value in walk.secret_values if len(value) >= _SHORTEST_COPIED_SECRET
        ]:
            tree = walk.without_copies(tree, sorted(copied, key=len, reverse=True), ())
        return Snapshot(tree, frozenset(map(format_path, walk.redacted)), frozenset(walk.ignored))


class _Walk:
    def __init__(self, capturer: Capturer) -> None:
        self._capturer = capturer
        self._ancestors: dict[int, int] = {}
        self._values = 0
        self.redacted: set[TreePath] = set()
        self.ignored: set[str] = set()
        self.secret_values: set[str] = set()

    def value(self, value: Any, path: TreePath, ignore: PathGlobs, secret: bool) -> Tree:
        kind = type(value)
        if kind in _AS_THEY_ARE:
            return value
        if kind is str:
            strings = self._capturer.strings
            if secret or (text := strings.get(value)) is None:
                text = trees.literal(self._text(value, path, secret))
                if REDACTED not in text:
                    strings[value] = text
            return text
        if id(value) in self._ancestors:
            return trees.atom("cycle", f"{len(self._ancestors) - self._ancestors[id(value)]} up")
        if len(self._ancestors) >= DEEPEST_CONFIG:
            raise _refusal(path[:6], f"nests deeper than the limit of {DEEPEST_CONFIG} levels")
        self._ancestors[id(value)] = len(self._ancestors)
        try:
            return self._composite(value, path, ignore, secret)
        except UserError:
            raise
        except NoStableForm as reason:
            raise _refusal(
                path, f"the {qualified_name(kind)} there has no stable form: {reason}"
            ) from None
        except Exception as error:
            cause = format_exception(error)
            raise _refusal(
                path, f"reading the {qualified_name(kind)} there raised {cause}"
            ) from None
        finally:
            del self._ancestors[id(value)]

    def _composite(self, value: Any, path: TreePath, ignore: PathGlobs, secret: bool) -> Tree:
        kind = type(value)
        if kind is dict:
            return self._entries(value, path, ignore, secret)
        if kind is list:
            return self._items(value, path, ignore, secret)
        form = (
            value if kind is Atom or kind is Record else self._capturer.describers.describe(value)
        )
        if type(form) is Record:
            return self._record(form, path, ignore, secret)
        if type(form) is Atom:
            hidden = secret and form.kind in ("bytes", "bytearray", "url")
            return trees.atom(form.kind, self._text(form.text, path, hidden))
        return self.value(form, path, ignore, secret)

    def _record(self, record: Record, path: TreePath, ignore: PathGlobs, secret: bool) -> Tree:
        if record.entries is None:
            tree = self._named_entries(record.attributes, path, ignore, secret)
        else:
            tree = self._entries(record.entries, path, ignore, secret)
        if record.entries is not None and record.attributes:
            below = ignore.child(trees.ATTRIBUTES)
            if not self._is_ignored(below):
                tree[trees.ATTRIBUTES] = self._entries(
                    record.attributes, (*path, trees.ATTRIBUTES), below, secret
                )
        if record.items is not None:
            items = self._items(
                list(record.items), path, ignore if record.ordered else _NO_GLOBS, secret
            )
            tree[trees.ITEMS] = items if record.ordered else sorted(items, key=trees.inline)
        if record.scalar is not None:
            tree[trees.VALUE] = self.value(record.scalar[0], path, ignore, secret)
        if not (ignore.alive and self._is_ignored(ignore.child(trees.CLASS))):
            tree[trees.CLASS] = record.class_name
        return tree

    def _entries(
        self, entries: Mapping[Any, Any], path: TreePath, ignore: PathGlobs, secret: bool
    ) -> Tree:
        if _TEXT.issuperset(map(type, entries)):
            return self._named_entries(entries, path, ignore, secret)
        self._count(len(entries), path)
        return self._each_entry(entries.items(), {}, path, ignore, secret)

    def _named_entries(
        self, entries: Mapping[str, Any], path: TreePath, ignore: PathGlobs, secret: bool
    ) -> Tree:
        self._count(len(entries), path)
        if secret:
            return self._each_entry(entries.items(), {}, path, ignore, secret)
        keys, values = tuple(entries), tuple(entries.values())
        precedent = self._capturer.precedents.get((ignore, keys)) or self._new_precedent(
            entries, path, ignore
        )
        tree = precedent.tree.copy()
        for index in compress(count(), map(is_not, values, precedent.values)):
            key, member = keys[index], values[index]
            if key in precedent.special:
                self._each_entry([(key, member)], tree, path, ignore, secret)
            elif type(member) in _AS_THEY_ARE:
                tree[key] = member
            else:
                tree[key] = self.value(member, (*path, key), ignore.child(key), secret)
        return tree

    def _new_precedent(
        self, entries: Mapping[str, Any], path: TreePath, ignore: PathGlobs
    ) -> _Precedent:
        capturer = self._capturer
        special = frozenset(
            key
            for key in entries
            if ignore.child(key).matched
            or capturer.secrets.is_secret_key(key)
            or trees.literal_key(capturer.portable.convert(key)[0]) != key
            or REDACTED in key
        )
        tree: dict[Segment, Tree] = {key: None for key in entries if key not in special}
        values = []
        for key, member in entries.items():
            reusable = (
                key not in special
                and _is_immutable(member)
                and not (type(member) is tuple and ignore.child(key).alive)
            )
            if reusable:
                tree[key] = self.value(member, (*path, key), _NO_GLOBS, secret=False)
            # A value that holds a secret is captured again, so that each report lists its path.
            values.append(
                member if reusable and REDACTED not in trees.inline(tree[key]) else _CAPTURE_AGAIN
            )
        precedent = capturer.precedents[ignore, tuple(entries)] = _Precedent(
            tuple(values), tree, special
        )
        return precedent

    def _each_entry(
        self,
        entries: Iterable[tuple[Any, Any]],
        tree: dict[Segment, Tree],
        path: TreePath,
        ignore: PathGlobs,
        secret: bool,
    ) -> Tree:
        for raw_key, member in entries:
            key = self._key(raw_key, path)
            segment = trees.segment_of(key)
            below = ignore.child(segment)
            hidden = secret or (
                isinstance(segment, str) and self._capturer.secrets.is_secret_key(segment)
            )
            if self._is_ignored(below):
                if hidden and type(member) is str:
                    self._capturer.secrets.remember(member)
                continue
            if key in tree:
                raise _refusal(path, f"two of its keys both read {key!r} when captured")
            tree[key] = self.value(member, (*path, segment), below, hidden)
        return tree

    def _items(
        self, items: list[Any], path: TreePath, ignore: PathGlobs, secret: bool
    ) -> list[Tree]:
        self._count(len(items), path)
        flagged = self._capturer.secrets.after_secret_flags(items)
        return [
            trees.IGNORED
            if self._is_ignored(below := ignore.child(index))
            else self.value(item, (*path, index), below, secret or index in flagged)
            for index, item in enumerate(items)
        ]

    def _key(self, key: Any, path: TreePath) -> Segment:
        if type(key) is str:
            return trees.literal_key(self._text(key, path, secret=False))
        if type(key) is int:
            return key
        # True and 1.0 cannot stay as they are: a dict takes both for the key 1.
        captured = self.value(key, path, _NO_GLOBS, secret=False)
        return captured if type(captured) is str else trees.atom("key", trees.inline(captured))

    def _text(self, text: str, path: TreePath, secret: bool) -> str:
        if secret:
            self._capturer.secrets.remember(text)
            self.secret_values.add(text)
        text, redacted = (REDACTED, True) if secret else self._capturer.portable.convert(text)
        if redacted:
            self.redacted.add(path)
        return text

    def without_copies(self, tree: Tree, values: list[str], path: TreePath) -> Tree:
        """A secret may stand elsewhere in its config too, as in a command line."""
        if type(tree) is list:
            return [
                self.without_copies(item, values, (*path, index)) for index, item in enumerate(tree)
            ]
        if type(tree) is dict:
            return {
                key: self.without_copies(member, values, trees.below(path, key))
                for key, member in tree.items()
            }
        if type(tree) is str and any(value in tree for value in values):
            self.redacted.add(path)
            return self._capturer.secrets.hide(tree, values)
        return tree

    def _is_ignored(self, position: PathGlobs) -> bool:
        self.ignored |= position.matched
        return bool(position.matched)

    def _count(self, values: int, path: TreePath) -> None:
        self._values += values
        if self._values > MOST_VALUES:
            raise _refusal(
                path[:6], f"the config holds more than the limit of {MOST_VALUES:,} values"
            )


def _is_immutable(value: Any) -> bool:
    if type(value) is tuple:
        return all(type(item) in _AS_THEY_ARE or type(item) is str for item in value)
    if type(value) is FunctionType:
        return value.__name__ != "<lambda>" and is_importable(
            value
        )  # its name is all that is captured
    plain = (
        value.value if issubclass(type(value), Enum) and not is_registered(type(value)) else value
    )
    return type(plain) in _AS_THEY_ARE or type(plain) is str


def _refusal(path: TreePath, cause: str) -> UserError:
    return UserError(
        f"cannot capture {format_path(path)}: {cause}. Add the path to `ignore`, "
        "or give the class a plain form with pytest_perfparity.register(cls, to_plain)"
    )
