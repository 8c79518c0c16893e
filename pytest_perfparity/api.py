"""The types that the user's hooks receive, for annotations such as `case: RecipeCase`."""

from pytest_perfparity.suites.flops.case import FlopCase
from pytest_perfparity.suites.recipes.case import RecipeCase
from pytest_perfparity.suites.runs.description import RunCase
from pytest_perfparity.training.workload import Layout, Lora

__all__ = ["FlopCase", "Layout", "Lora", "RecipeCase", "RunCase"]
