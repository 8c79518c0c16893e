"""The walk that captures what format 2 adds: environment writes, private class values and order.

Nothing here may change the rest of a tree, because `as_format_1` only leaves the additions out.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pytest_perfparity.core.config_paths import PathGlobs, Segment, TreePath
from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.secrets.names import Secrecy
from pytest_perfparity.snapshot import tree as trees
from pytest_perfparity.snapshot.format_1 import OWN_ENVIRON_KEY, without_additions
from pytest_perfparity.snapshot.forms import Record
from pytest_perfparity.snapshot.ordering import set_order
from pytest_perfparity.snapshot.tree import Tree
from pytest_perfparity.snapshot.walk import ConfigWalk


class Format2Walk(ConfigWalk):
    """Captures one config, with the variables that its builder wrote."""

    #: Holds the config and the variables, so that a secret in one is also removed from the other.
    _build: Record | None = None
    #: An object that is used as a key becomes text, from which no addition could be left out.
    _is_in_key = False

    def capture_build(
        self, config: Any, environ: Mapping[str, str | None] | None, ignore: PathGlobs
    ) -> Tree:
        """Return the tree of the config and the variables, or None if all of it is ignored."""
        if not environ:
            return _escape_own_environ_key(self.capture(config, ignore))
        self._build = Record("build", {"config": config, "environ": dict(environ)})
        return self.capture(self._build, ignore)

    def _record(self, record: Record, path: TreePath, ignore: PathGlobs, secret: Secrecy) -> Tree:
        if record is self._build:
            return self._config_and_environ(record, ignore, secret)
        if record.atom is None:
            tree = super()._record(record, path, ignore, secret)
        else:
            tree = self._composite(record.atom, path, ignore, secret)
        if self._is_in_key:
            return tree

        if not record.ordered:
            # The members stay in the order of format 1. Their additions only break ties.
            tree[trees.ITEMS].sort(key=_text_in_format_1)
        if record.key_order:
            self._add_order(tree, record.key_order, path, ignore)
        if record.private:
            private = self._private_values(record, path, ignore, secret)
            if private:
                tree = trees.wrap(tree)
                tree[trees.PRIVATE] = private
        return tree

    def _key(self, key: Any, path: TreePath) -> Segment:
        was_in_key = self._is_in_key
        self._is_in_key = True
        try:
            return super()._key(key, path)
        finally:
            self._is_in_key = was_in_key

    def _config_and_environ(self, build: Record, ignore: PathGlobs, secret: Secrecy) -> Tree:
        config = self._value(build.attributes["config"], (), ignore, secret)
        environ = self._mapping(
            build.attributes["environ"], (trees.ENVIRON,), ignore.child(trees.ENVIRON), secret
        )
        return trees.join_environ(_escape_own_environ_key(config), environ)

    def _add_order(self, tree: Tree, keys: list[Any], path: TreePath, ignore: PathGlobs) -> None:
        if not self._check_ignored(ignore.child(trees.ORDER_SEGMENT)):
            set_order(tree, [self._key(key, path) for key in keys])

    def _private_values(
        self, record: Record, path: TreePath, ignore: PathGlobs, secret: Secrecy
    ) -> dict[Segment, Tree]:
        private: dict[Segment, Tree] = {}
        # They do not count towards the size limit of a config, which they could push it over.
        value_count = self._value_count
        for name, read in (record.private or {}).items():
            if name in record.attributes or name in (record.entries or ()):
                continue
            # What cannot be read or has no stable form, such as a lock, is not a setting.
            try:
                value = read()
            except Exception:
                continue
            with suppress(UserError):
                private.update(self._mapping({name: value}, path, ignore, secret))
            self._value_count = value_count
        return private


def _text_in_format_1(tree: Tree) -> str:
    return trees.inline(without_additions(tree))


def _escape_own_environ_key(config: Tree) -> Tree:
    """Respell a key `__environ__` of the config itself, since the root reserves that key."""
    if type(config) is not dict or trees.ENVIRON not in config:
        return config
    config[OWN_ENVIRON_KEY] = config.pop(trees.ENVIRON)
    order = config.get(trees.ORDER, [])
    if trees.ENVIRON in order:
        order[order.index(trees.ENVIRON)] = OWN_ENVIRON_KEY
    return config
