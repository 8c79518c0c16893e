"""Looking at the user's modules, to see which functions `perfparity init` should make recipes."""

from collections import Counter
from dataclasses import dataclass

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.wording import comma_list
from pytest_perfparity.engine.case_collector import CaseCollector
from pytest_perfparity.engine.options import UpdateOptions
from pytest_perfparity.engine.project import Project
from pytest_perfparity.engine.settings import Settings
from pytest_perfparity.suites.collection_errors import summarize_errors
from pytest_perfparity.suites.recipes.builders import needs_no_argument
from pytest_perfparity.suites.recipes.discovery import Discovery
from pytest_perfparity.suites.recipes.settings import DEFAULT_MATCH, RecipeSettings
from pytest_perfparity.suites.registry import open_project
from pytest_perfparity.suites.settings_file import SETTINGS_FILE


@dataclass(frozen=True)
class Survey:
    """The functions that one `match` glob finds."""

    match: str
    recipes: list[str]
    #: They fit the glob, but cannot be called without arguments.
    need_arguments: list[str]
    #: They look like builders, but do not fit the glob.
    near_misses: list[str]


def survey_modules(settings: Settings, match: str | None) -> Survey:
    """Import the modules of the settings' one suite. Without a `match`, guess one."""
    [suite] = settings.suites
    assert isinstance(suite, RecipeSettings)
    project = Project(settings, UpdateOptions())
    try:
        _open(project)
        if match is None:
            match = _guess_match(_survey(suite, project, "*").recipes)
        survey = _survey(suite, project, match)
    finally:
        project.close()

    if not survey.recipes:
        raise UserError(
            f"no public function in {comma_list(suite.modules)} matches {match} and needs no "
            "argument; pass another --match, or write a module of functions that each return "
            "one config"
        )
    duplicates = [name for name, count in Counter(survey.recipes).items() if count > 1]
    if duplicates:
        raise UserError(
            f"several modules define {comma_list(duplicates, 3)}, and a case needs a name of its "
            f'own; write {SETTINGS_FILE} with [recipes.NAME] and builders = "hooks:recipes", '
            "a function that returns {name: builder}"
        )
    return survey


def _open(project: Project) -> None:
    try:
        open_project(project)
    except UserError as error:
        raise _as_one_error(project, [str(error)]) from None


def _as_one_error(project: Project, errors: list[str]) -> UserError:
    where_to_stub = "in a function, and pass that with --setup=MODULE:FUNCTION"
    if project.settings.setup:
        where_to_stub = f"in {project.settings.setup}"
    return UserError("\n".join(summarize_errors(project, errors, where_to_stub=where_to_stub)))


def _survey(suite: RecipeSettings, project: Project, match: str) -> Survey:
    found = CaseCollector(suite.common)
    discovery = Discovery(suite, match, project, found)
    builders = discovery.find_builders()
    if found.errors:
        raise _as_one_error(project, found.errors)

    recipes = [builder.name for builder in builders if needs_no_argument(builder.build)]
    need_arguments = [builder.name for builder in builders if builder.name not in recipes]
    return Survey(match, recipes, need_arguments, discovery.near_misses)


def _guess_match(names: list[str]) -> str:
    """Return the default if it finds something, or else a glob for a word that all names share."""
    if not names or any(name.endswith("_config") for name in names):
        return DEFAULT_MATCH
    if len(names) == 1 or not all("_" in name for name in names):
        return "*"
    last_words = {name.split("_")[-1] for name in names}
    if len(last_words) == 1:
        return f"*_{last_words.pop()}"
    first_words = {name.split("_")[0] for name in names}
    if len(first_words) == 1:
        return f"{first_words.pop()}_*"
    return "*"
