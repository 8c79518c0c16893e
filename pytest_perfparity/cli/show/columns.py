"""The columns of `perfparity show`, and the conditions of `--where`."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from pytest_perfparity.cli.show.recipes import StoredRecipe
from pytest_perfparity.core.config_paths import PathGlobs, TreePath, format_path, parse_path
from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.table import is_number
from pytest_perfparity.core.results import ABSENT
from pytest_perfparity.snapshot.lookup import matching_paths, value_at
from pytest_perfparity.snapshot.tree import Tree, inline


@dataclass(frozen=True)
class Column:
    title: str
    path: TreePath

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(text, parse_path(text))

    def value(self, recipe: StoredRecipe) -> Tree:
        """Return the recipe's value, or ABSENT."""
        return value_at(recipe.tree, self.path)


WHOLE_CONFIG = Column("config", path=())


def read_columns(texts: Sequence[str], recipes: Sequence[StoredRecipe]) -> list[Column]:
    """A glob stands for every path that it matches in any recipe."""
    columns: list[Column] = []
    for text in texts:
        paths: dict[TreePath, None] = {}
        if "*" in text:
            globs = PathGlobs([text])
            for recipe in recipes:
                paths.update(dict.fromkeys(matching_paths(recipe.tree, globs)))
        if paths:
            columns.extend(Column(format_path(path), path) for path in paths)
        else:
            columns.append(Column.parse(text))
    return list(dict.fromkeys(columns)) or [WHOLE_CONFIG]


@dataclass(frozen=True)
class Condition:
    """One `--where COLUMN=VALUE`."""

    column: Column
    wanted: str

    @classmethod
    def parse(cls, text: str) -> Self:
        column, equals, wanted = text.partition("=")
        if not equals or not column:
            raise UserError(f"--where {text}: write it as COLUMN=VALUE, such as model.fp8=None")
        return cls(Column.parse(column.strip()), wanted.strip())

    def holds_for(self, recipe: StoredRecipe) -> bool:
        """The value may be written as the table, Python, JSON or YAML would write it."""
        value = self.column.value(recipe)
        if value is ABSENT:
            return False
        if is_number(value):
            with suppress(ValueError):
                return float(self.wanted) == value or self.wanted == str(value)
        if value is None or type(value) is bool:
            return self.wanted.lower() in (str(value).lower(), json.dumps(value))
        return self.wanted in (value, inline(value))
