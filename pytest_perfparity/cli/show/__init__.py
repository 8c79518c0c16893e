"""Show recipes as their goldens record them: whole, or as a table of some values.

Examples:
  perfparity show --cases llama3_8b_config
  perfparity show optimizer.lr 'model.*_parallel_size' --where model.fp8=None
  perfparity show @gpus @tp @pp @tokens_per_step --where @gpu=h100
"""

import sys
from argparse import ArgumentParser, Namespace

from pytest_perfparity.cli.command import ExitCode
from pytest_perfparity.cli.project_settings import add_settings_argument, load_project_settings
from pytest_perfparity.cli.show.columns import Condition, read_columns
from pytest_perfparity.cli.show.formats import FORMATS
from pytest_perfparity.cli.show.recipes import read_recipes
from pytest_perfparity.cli.show.table import build_table
from pytest_perfparity.core.escaping import escape_for_terminal


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "columns",
        metavar="COLUMN",
        nargs="*",
        help="a config path, a glob of them, or a job's value such as @tp",
    )
    parser.add_argument("--suite", metavar="NAME", help="by default, every recipes suite")
    parser.add_argument(
        "--cases", metavar="GLOB", action="append", default=[], help="only these; repeatable"
    )
    parser.add_argument(
        "--where",
        metavar="COLUMN=VALUE",
        action="append",
        default=[],
        help="only the recipes with this value; repeatable",
    )
    parser.add_argument("--format", choices=list(FORMATS), default="table")
    add_settings_argument(parser)


def run(options: Namespace) -> int:
    conditions = list(map(Condition.parse, options.where))
    settings = load_project_settings(options.settings)
    recipes = read_recipes(settings, options.suite, options.cases)
    table = build_table(recipes, read_columns(options.columns, recipes), conditions)

    print(FORMATS[options.format](table), end="")
    for note in table.notes:
        print(escape_for_terminal(f"perfparity: {note}"), file=sys.stderr)
    return ExitCode.OK
