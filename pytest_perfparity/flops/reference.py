"""The `reference` check: the calculator against the product's own count."""

from pytest_perfparity.flops.calculator import Trial
from pytest_perfparity.gate.suite import Verdict, verdict_on
from pytest_perfparity.results import Difference, Status
from pytest_perfparity.snapshot.diff import is_close
from pytest_perfparity.words import percent_change
from pytest_perfparity.workload.explain import explain
from pytest_perfparity.workload.reference import count_terms, format_terms


def check_reference(trial: Trial) -> Verdict:
    convention = trial.settings.convention
    assert convention is not None
    terms = count_terms(trial.workload, convention)
    expected, actual = sum(terms.values()), trial.calculator.flops(trial.workload)
    # A float cannot hold a large count exactly; the nearest one is right even at a tolerance of 0.
    nearest_float = isinstance(actual, float) and actual == float(expected)
    if nearest_float or is_close(expected, actual, trial.settings.reference_tolerance):
        return Verdict(Status.PASSED)
    explanation = explain(actual, trial.workload, convention) or ""
    headline = f"flops is {percent_change(expected, actual)} from the reference{explanation and ': '}{explanation}"
    message = "\n".join([headline, *(f"  {line}" for line in format_terms(terms))])
    return verdict_on([Difference("flops", expected, actual, explanation)], message)
