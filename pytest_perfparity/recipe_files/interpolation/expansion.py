"""Resolves or checks all the interpolations of a config."""

from pytest_perfparity.recipe_files.interpolation.evaluation import Evaluator, Resolvers, error_at
from pytest_perfparity.recipe_files.interpolation.expressions import Broken
from pytest_perfparity.recipe_files.interpolation.places import Place
from pytest_perfparity.recipe_files.interpolation.syntax import is_interpolation, parse_value
from pytest_perfparity.recipe_files.nodes import Node


def resolve(
    root: Node, resolvers: Resolvers | None = None, *, refuse_unknown_resolvers: bool = False
) -> Node:
    """Return the config with its interpolations resolved, or raise UserError with file and line.

    A value that refers to another gets that one's origin. A computed value keeps its own.
    """
    if not root.is_mapping and not root.is_list:
        return root
    return Evaluator(resolvers or {}, refuse_unknown_resolvers).expand(Place(root))


def check_top_level_key(root: Node, key: object, resolvers: Resolvers | None = None) -> None:
    """Raise UserError if OmegaConf could not read this one key. It resolves nothing else."""
    Evaluator(resolvers or {}).follow(Place(root).child(key))


def check_syntax(node: Node) -> None:
    """Refuse a malformed interpolation, as OmegaConf does even if nothing reads it."""
    if node.is_mapping:
        for child in node.value.values():
            check_syntax(child)
    elif node.is_list:
        for child in node.value:
            check_syntax(child)
    elif is_interpolation(node.value):
        try:
            parse_value(node.value)
        except Broken as cause:
            raise error_at(node, cause) from None
