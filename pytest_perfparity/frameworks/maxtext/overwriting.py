"""Puts one of MaxText's own files over a recipe, and finds the recipe's values that this loses."""

from collections.abc import Iterator

from pytest_perfparity.core.config_paths import TreePath, format_path
from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.wording import shorten
from pytest_perfparity.recipe_files.interpolation import merge_configs
from pytest_perfparity.recipe_files.nodes import Node
from pytest_perfparity.snapshot.tree import inline
from pytest_perfparity.training.rules.findings import Finding

AXIS_RULES = "logical_axis_rules"


def with_model(recipe: Node, model: Node) -> Node:
    """The model's axis rules replace those of the same name, unless it overrides them all."""
    merged = dict(merge_configs(recipe.without(AXIS_RULES), model.without(AXIS_RULES)).value)
    rules = _rules_of(model)
    overrides_all = model.get("override_logical_axis_rules")
    if not (overrides_all and overrides_all.value):
        replaced = [_name_of(rule) for rule in rules]
        rules = [rule for rule in _rules_of(recipe) if _name_of(rule) not in replaced] + rules

    written = model.get(AXIS_RULES) or recipe.get(AXIS_RULES)
    if written:
        merged[AXIS_RULES] = Node(rules, written.origin)
    return Node(merged, recipe.origin)


def _rules_of(config: Node) -> list[Node]:
    rules = config.get(AXIS_RULES)
    if rules is None or not rules.value:
        return []
    if not rules.is_list:
        raise UserError(f"{rules.origin}: {AXIS_RULES} must be a list of [name, axes]; fix it")
    return list(rules.value)


def _name_of(rule: Node) -> object:
    name = rule.get(0)
    if name is None:
        raise UserError(f"{rule.origin}: a logical axis rule must be [name, axes]; fix it")
    return name.plain()


def lost_values(written: Node, final: Node, path: TreePath = ()) -> Iterator[Finding]:
    """Yield a finding for each value that is written, but that the final config does not have."""
    for key, node in written.value.items():
        winner = final.get(key)
        if winner is None or node.plain() == winner.plain() or node.value == "???":
            continue
        if node.is_mapping and winner.is_mapping:
            yield from lost_values(node, winner, (*path, key))
        elif key == AXIS_RULES and node.is_list:
            yield from _lost_rules(node, winner)
        else:
            message = f"{_shown(node)} has no effect, because {winner.origin} sets {_shown(winner)}"
            yield Finding(format_path((*path, key)), message, str(node.origin))


def _lost_rules(written: Node, final: Node) -> Iterator[Finding]:
    kept = final.plain() or []
    for rule in written.value:
        if rule.plain() not in kept:
            message = f"{_shown(rule)} has no effect, because {final.origin} replaces it"
            yield Finding(AXIS_RULES, message, str(rule.origin))


def _shown(node: Node) -> str:
    return shorten(inline(node.plain()), 60)
