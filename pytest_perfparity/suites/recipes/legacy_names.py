"""Finds the recipes of the old code path that the new one has dropped."""

from collections.abc import Iterable

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.results import Problem, ProblemKind
from pytest_perfparity.core.wording import closest_match
from pytest_perfparity.engine.case_collector import CaseCollector
from pytest_perfparity.engine.project import Project


def call_legacy_names_hook(hook: str, project: Project) -> list[str]:
    subject = f"the legacy_names hook {hook}"
    names = []
    with project.wrap_user_errors(subject):
        listed = project.hook(hook)()
        if isinstance(listed, Iterable) and not isinstance(listed, str):
            names = list(listed)
    if not names or not all(isinstance(name, str) for name in names):
        raise UserError(f"{subject} must return the old recipes' names, as a list of strings")
    return names


def report_dropped(suite: str, legacy_names: list[str], found: CaseCollector) -> None:
    """Report each recipe of the old code path that the new one lacks."""
    new_names = sorted(found.cases.keys() - set(legacy_names))
    for name in dict.fromkeys(legacy_names):
        if name in found.cases or found.is_excluded(name):
            continue
        hint = "port it, or list it in `exclude`"
        renamed = closest_match(name, new_names, cutoff=0.9)
        if renamed:
            hint = f"was it renamed to {renamed}?"
        message = f"{suite}: the legacy recipe {name} has no case; {hint}"
        found.problems.append(Problem(ProblemKind.DROPPED, message))
