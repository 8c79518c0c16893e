"""Turns the errors that stop a run before any check into one message for each cause."""

from collections.abc import Collection, Iterable

from pytest_perfparity.core.files.toml_text import toml_value
from pytest_perfparity.core.similar_messages import SimilarMessages, group_similar
from pytest_perfparity.core.wording import comma_list
from pytest_perfparity.engine.project import Project
from pytest_perfparity.suites.missing_modules import MissingModules, find_missing_modules

#: How many of the errors that are like another are listed, unless the user asks for all.
BRIEF_LIMIT = 10


def summarize_errors(
    project: Project,
    errors: Iterable[str],
    *,
    where_to_stub: str,
    case_names: Collection[str] = (),
    limit: int | None = BRIEF_LIMIT,
) -> list[str]:
    """Call it while the project is open. `where_to_stub` ends the advice on missing modules."""
    about_missing_modules = set()
    for failure in project.failures:
        if failure.missing_module:
            about_missing_modules.add(failure.message)

    messages = []
    if about_missing_modules:
        messages.append(_list_missing_modules(find_missing_modules(project), where_to_stub))

    names = {*case_names, *project.settings.user_modules()}
    others = {error: names for error in errors if error not in about_missing_modules}
    for group in group_similar(others):
        messages.append(_list_similar_errors(group, limit))
    return [project.secrets.scrub(message) for message in messages]


def _list_missing_modules(missing: MissingModules, where_to_stub: str) -> str:
    count = len(missing.places)
    subject = "1 module is" if count == 1 else f"{count} modules are"
    if missing.obstacle:
        subject = f"at least {subject}"

    lines = [f"{subject} missing:"]
    for name, place in missing.places.items():
        lines.append(f"  {name}, imported at {place}" if place else f"  {name}")
    if missing.obstacle:
        lines.append(f"With those stubbed, this remains: {missing.obstacle}")
    lines.append(f"Install what the recipes need, and stub the rest {where_to_stub}:")
    arguments = comma_list(map(toml_value, missing.places))
    lines.append(f"  pytest_perfparity.stub_modules({arguments})")
    return "\n".join(lines)


def _list_similar_errors(group: SimilarMessages, limit: int | None) -> str:
    first, *others = group.messages
    lines = [first]
    for message in others[:limit]:
        lines.append(f"  likewise {comma_list(group.differing_names(message))}")
    omitted = len(others) - len(others[:limit])
    if omitted:
        lines.append(f"  and {omitted:,} more; pytest -vv lists all")
    return "\n".join(lines)
