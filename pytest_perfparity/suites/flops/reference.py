"""The `reference` check: the calculator against the product's own count."""

from pytest_perfparity.core.results import Difference, Status
from pytest_perfparity.core.wording import percent_change
from pytest_perfparity.engine.suite import Verdict, verdict_from
from pytest_perfparity.frameworks.conventions import CONVENTIONS
from pytest_perfparity.snapshot.diff import is_close
from pytest_perfparity.suites.flops.calculator import FlopContext
from pytest_perfparity.training.explain import explain
from pytest_perfparity.training.flop_count import count_terms, format_terms


def check_reference(trial: FlopContext) -> Verdict:
    convention = trial.settings.convention
    assert convention is not None
    terms = count_terms(trial.workload, convention)
    expected, actual = sum(terms.values()), trial.calculator.flops(trial.workload)
    # A float cannot hold a large count exactly; the nearest one is right even at a tolerance of 0.
    nearest_float = isinstance(actual, float) and actual == float(expected)
    if nearest_float or is_close(expected, actual, trial.settings.reference_tolerance):
        return Verdict(Status.PASSED)
    explanation = explain(actual, trial.workload, convention, CONVENTIONS) or ""
    headline = f"flops is {percent_change(expected, actual)} from the reference{explanation and ': '}{explanation}"
    message = "\n".join([headline, *(f"  {line}" for line in format_terms(terms))])
    return verdict_from([Difference("flops", expected, actual, explanation)], message)
