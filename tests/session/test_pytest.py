"""The gate's checks behave like any other pytest test."""

import pytest
from harness import BIG, TINY

CONFTEST_WITH_UPDATE_FLAG = """
def pytest_addoption(parser):
    parser.addoption("--update-golden", action="store_true", dest="mine")
"""


def test_ordinary_tests_run_beside_the_gate_unless_it_is_told_to_run_alone(project):
    project.recipes().update()

    project.write("tests/test_own.py", "def test_own(): assert 1 == 2")
    for arguments in ([], ["tests"], ["--ignore=perfparity.toml"]):
        run = project.gate(*arguments)
        assert "1 failed, 3 passed" in run.out
        assert "assert 1 == 2" in run.out

    project.write("tests/test_own.py", "import a_gpu_package")
    project.pytest("--perfparity-only").assert_exit(0)


def test_checks_are_selected_like_tests(project):
    project.recipes().update()

    collected = project.gate("--collect-only", "-q")
    assert f"perfparity.toml::perf::{TINY}::golden" in collected.out

    one_case = project.gate(f"perfparity.toml::perf::{TINY}")
    assert one_case.statuses("golden") == {TINY: "passed"}

    one_check = project.pytest(f"perfparity.toml::perf::{BIG}::golden", TP="8")
    assert one_check.code == 1

    misspelled = project.gate("perfparity.toml::perf::tiny_config")
    misspelled.assert_exit(4, "not found", TINY)

    last_failed = project.gate("--lf", TP="8")
    assert last_failed.statuses("golden") == {BIG: "mismatched"}
    assert last_failed.report["complete"] is False
    assert "1 of 3 checks" in last_failed.out

    first_failure_only = project.gate("-x", LR="1")
    assert len(first_failure_only.results()) == 1


def test_the_junit_report_contains_the_differences(project):
    project.recipes().update()
    project.gate("--junitxml=out/junit.xml", TP="8")
    assert "model.tp: 4 → 8" in project.read("out/junit.xml")


def test_the_update_flag_is_shared_with_a_conftest(project):
    project.write("conftest.py", CONFTEST_WITH_UPDATE_FLAG)
    project.write("test_own.py", "def test_own(request): assert request.config.option.mine")
    project.pytest("--update-golden").assert_exit(0)

    project.recipes()
    project.pytest("--update-golden").assert_exit(0)
    assert len(project.goldens()) == 3


@pytest.mark.parametrize("arguments", [(), ("--update-golden",)])
def test_a_conftest_that_loads_late_may_define_the_update_flag_too(project, arguments):
    project.recipes()
    project.write("unit/deep/conftest.py", CONFTEST_WITH_UPDATE_FLAG)
    project.write("unit/deep/test_own.py", "def test_own(): assert True")

    project.pytest(*arguments).assert_exit(0)


def test_a_mark_filter_does_not_silently_deselect_the_gate(project):
    project.recipes().update()
    project.write("pytest.ini", "[pytest]\naddopts = -m unit\nmarkers = unit")
    unit_test = """
        import pytest

        @pytest.mark.unit
        def test_own():
            assert True
    """
    project.write("test_own.py", unit_test)

    project.gate().assert_exit(1, "deselected every check")
    assert "4 passed" in project.gate("-m", "unit or perfparity").out
