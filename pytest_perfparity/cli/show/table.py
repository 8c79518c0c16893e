"""The table that `perfparity show` prints."""

from collections.abc import Sequence
from dataclasses import dataclass

from pytest_perfparity.cli.show.columns import WHOLE_CONFIG, Column, Condition
from pytest_perfparity.cli.show.recipes import StoredRecipe
from pytest_perfparity.core.config_paths import format_path
from pytest_perfparity.core.results import ABSENT
from pytest_perfparity.core.wording import closest_match
from pytest_perfparity.snapshot.lookup import children, value_at
from pytest_perfparity.snapshot.tree import Tree


@dataclass(frozen=True)
class Row:
    #: The case's name, after its suite's if the table has several suites.
    names: list[str]
    values: list[Tree]


@dataclass(frozen=True)
class RecipeTable:
    name_titles: list[str]
    columns: list[Column]
    rows: list[Row]
    #: What the reader should know about the empty cells.
    notes: list[str]

    @property
    def titles(self) -> list[str]:
        return self.name_titles + [column.title for column in self.columns]

    @property
    def has_whole_configs(self) -> bool:
        return self.columns == [WHOLE_CONFIG]


def build_table(
    recipes: Sequence[StoredRecipe], columns: list[Column], conditions: Sequence[Condition]
) -> RecipeTable:
    has_several_suites = len({recipe.suite for recipe in recipes}) > 1
    rows = []
    for recipe in recipes:
        if all(condition.holds_for(recipe) for condition in conditions):
            names = [recipe.suite, recipe.case] if has_several_suites else [recipe.case]
            rows.append(Row(names, values=[column.value(recipe) for column in columns]))

    notes = []
    for column in dict.fromkeys([*columns, *(condition.column for condition in conditions)]):
        if all(column.value(recipe) is ABSENT for recipe in recipes):
            notes.append(_unknown_path_note(column, recipes[0].tree))
    if not rows:
        notes.append("no recipe matches --where")
    name_titles = ["suite", "case"] if has_several_suites else ["case"]
    return RecipeTable(name_titles, columns, rows, notes)


def _unknown_path_note(column: Column, tree: Tree) -> str:
    note = f"no recipe has {column.title}"
    parent = column.path[:-1]
    siblings = [format_path((*parent, segment)) for segment, _ in children(value_at(tree, parent))]
    similar = closest_match(column.title, siblings, cutoff=0.7)
    if similar:
        return f"{note}; did you mean {similar}?"
    return note
