"""The rules that a suite with a `framework` or a `job` table gets."""

from collections.abc import Callable, Iterable

from pytest_perfparity.core.results import Difference, Status
from pytest_perfparity.engine.verdict import Verdict, verdict_from
from pytest_perfparity.frameworks.framework import Framework, Recipe
from pytest_perfparity.training.job import Unknown
from pytest_perfparity.training.rules.findings import Finding, Findings, Remark

#: All but `no_ignored_keys` are methods of `Framework`.
BUILTIN_RULES = (
    "layout_fits_gpus",
    "batch_divides",
    "options_agree",
    "name_matches_config",
    "no_ignored_keys",
    "fits_memory",
)


def findings_of(
    rule: str, framework: Framework, recipe: Recipe, ignored_keys: Iterable[Finding] | None
) -> Findings:
    if rule != "no_ignored_keys":
        method: Callable[[Recipe], Findings] = getattr(framework, rule)
        yield from method(recipe)
    elif ignored_keys is None:
        raise Unknown("the recipe is not a file")
    else:
        yield from ignored_keys


def verdict_of(findings: Findings) -> Verdict:
    """A finding counts even if the rule later meets an unknown value. Otherwise that skips it."""
    differences = []
    remarks = []
    try:
        for finding in findings:
            if isinstance(finding, Remark):
                remarks.append(finding)
            else:
                path, message, origin = Finding(*finding)
                differences.append(Difference(path, message=message, origin=origin))
    except Unknown as reason:
        if not differences:
            return Verdict(Status.SKIPPED, str(reason))
    if differences:
        return verdict_from(dict.fromkeys(differences))

    notable = [remark for remark in remarks if not remark.is_routine]
    messages = dict.fromkeys(remark.message for remark in notable or remarks)
    return Verdict(Status.PASSED, "; ".join(messages), is_routine=bool(remarks) and not notable)
