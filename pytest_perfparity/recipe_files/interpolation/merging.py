"""Merges two configs as `OmegaConf.merge` does."""

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.recipe_files.interpolation.evaluation import Evaluator, Resolvers
from pytest_perfparity.recipe_files.interpolation.places import MISSING, Place
from pytest_perfparity.recipe_files.interpolation.syntax import is_interpolation
from pytest_perfparity.recipe_files.nodes import Node


def merge_configs(base: Node, override: Node, resolvers: Resolvers | None = None) -> Node:
    """Merge two mappings key by key. Unlike a plain `merge`:

    - `???` does not replace a value.
    - A mapping is merged into a copy of the section that the base's interpolation leads to.
    - A list cannot replace a mapping, nor a mapping a list.
    """
    root = Node(dict(base.value), override.origin)
    _Merger(root, resolvers or {}).merge_into(root, override, path=())
    return root


class _Merger:
    """Changes its own copies of sections, because an interpolation sees the half-merged config."""

    def __init__(self, root: Node, resolvers: Resolvers) -> None:
        self._root = root
        self._resolvers = resolvers

    def merge_into(self, section: Node, override: Node, path: tuple[object, ...]) -> None:
        for key, new in override.value.items():
            old = section.value.get(key)
            is_section = new.is_mapping or new.is_list
            if old is None or (not is_section and new.value != MISSING):
                section.value[key] = new
                continue

            if is_interpolation(old.value):
                old = self._section_behind((*path, key)) or old
            if not is_section:
                section.value[key] = old
            elif old.is_mapping and new.is_mapping:
                merged = Node(dict(old.value), new.origin)
                section.value[key] = merged
                self.merge_into(merged, new, (*path, key))
            elif (old.is_mapping and new.is_list) or (old.is_list and new.is_mapping):
                raise UserError(
                    f"{new.origin}: OmegaConf cannot merge this {_kind(new)} into the "
                    f"{_kind(old)} at {old.origin}; make {key} a {_kind(old)} here too"
                )
            else:
                section.value[key] = new

    def _section_behind(self, path: tuple[object, ...]) -> Node | None:
        place = Place(self._root)
        for key in path:
            place = place.child(key)
        try:
            target = Evaluator(self._resolvers).follow(place)
        except UserError:
            return None  # A later file may add what it refers to.
        if isinstance(target, Place) and target.is_section:
            return _copy(target.node)
        return None


def _copy(node: Node) -> Node:
    """Copy the mappings, of which one may be a section that is still being merged."""
    if not node.is_mapping:
        return node
    return Node({key: _copy(child) for key, child in node.value.items()}, node.origin)


def _kind(section: Node) -> str:
    return "mapping" if section.is_mapping else "list"
