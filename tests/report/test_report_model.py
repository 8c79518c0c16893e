from pytest_perfparity.core.plans import CasePlan, SuitePlan
from pytest_perfparity.core.results import Result, Status
from pytest_perfparity.core.suite_kinds import RECIPES
from pytest_perfparity.report.model import Report


def test_results_are_in_plan_order_with_unplanned_ones_last():
    cases = (CasePlan("b", checks=("golden",)), CasePlan("a", checks=("golden",)))
    results = [Result("perf", case, "golden", Status.PASSED) for case in ("unplanned", "a", "b")]

    report = Report(suites=[SuitePlan("perf", RECIPES, cases)], results=results, problems=[])

    assert [result.case for result in report.results] == ["b", "a", "unplanned"]
