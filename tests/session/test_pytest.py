"""The gate behaves as any other pytest test does."""

import pytest
from harness import B200, BIG, RECIPES, TINY

OWN_FLAG = "def pytest_addoption(parser): parser.addoption('--update-golden', action='store_true', dest='mine')"


def test_ordinary_tests_run_beside_the_gate_unless_it_is_to_run_alone(project):
    project.recipes().update()
    project.write("tests/test_own.py", "def test_own(): assert 1 == 2")
    for arguments in ((), ("tests",), ("--ignore=perfparity.toml",)):
        run = project.gate(*arguments)
        assert "1 failed, 3 passed" in run.out and "assert 1 == 2" in run.out
    project.write("tests/test_own.py", "import a_gpu_package")
    assert project.pytest("--perfparity-only").code == 0


def test_checks_are_selected_as_tests_are(project):
    project.recipes().update()
    assert f"perfparity.toml::perf::{TINY}::golden" in project.gate("--collect-only", "-q").out
    assert project.gate(f"perfparity.toml::perf::{TINY}").statuses("golden") == {TINY: "passed"}
    assert project.pytest(f"perfparity.toml::perf::{BIG}::golden", TP="8").code == 1
    project.gate("perfparity.toml::perf::tiny_config").assert_exit(4, "not found", TINY)
    last_failed = project.gate("--lf", TP="8")
    assert (last_failed.statuses("golden"), last_failed.report["complete"]) == (
        {BIG: "mismatched"},
        False,
    )
    assert "1 of 3 checks" in last_failed.out
    assert len(project.gate("-x", LR="1").results()) == 1


def test_junit_holds_the_differences(project):
    project.recipes().update()
    project.gate("--junitxml=out/junit.xml", TP="8")
    assert "model.tp: 4 → 8" in project.read("out/junit.xml")


def test_under_xdist_the_controller_writes_and_reports(project):
    assert project.recipes().update("-n2").code == 0
    project.write("recipes.py", RECIPES.replace("def tiny", "def _tiny"))
    spread = project.gate("-n2", TP="8")
    assert spread.report == project.gate(TP="8").report
    assert (spread.statuses("golden"), spread.problems()) == (
        {BIG: "mismatched", B200: "passed"},
        ["orphan"],
    )


def test_under_xdist_a_collection_error_is_reported(project):
    run = project.recipes(source=RECIPES + "def bad_config(): ...").gate("-n2")
    assert run.code != 0 and run.problems() == ["collection"]


def test_idle_it_loads_nothing(project):
    loaded = "{name for name in sys.modules if name.startswith(('yaml', 'deepdiff', 'rich', 'pytest_perfparity.'))}"
    project.recipes().write(
        "test_own.py",
        f"import sys\ndef test_idle(): assert {loaded} == {{'pytest_perfparity.plugin'}}",
    )
    assert project.pytest(subprocess=True).code == 0


def test_an_update_flag_without_settings_loads_no_dependency(project):
    project.write(
        "test_own.py",
        "import sys\ndef test_idle(): assert not {'yaml', 'deepdiff', 'rich'} & set(sys.modules)",
    )
    assert project.pytest("--update-golden", subprocess=True).code == 0


def test_a_passing_gate_imports_no_config_library(project):
    project.recipes().update()
    libraries = "{'numpy', 'attrs', 'attr', 'pydantic', 'omegaconf', 'torch'}"
    project.write(
        "conftest.py",
        f"import sys\ndef pytest_sessionfinish(): print('loaded:', {libraries} & set(sys.modules))",
    )
    assert "loaded: set()" in project.gate(subprocess=True).out


def test_the_update_flag_is_shared_with_a_conftest(project):
    project.write("conftest.py", OWN_FLAG)
    project.write("test_own.py", "def test_own(request): assert request.config.option.mine")
    assert project.pytest("--update-golden").code == 0
    assert project.recipes().pytest("--update-golden").code == 0
    assert len(project.goldens()) == 3


@pytest.mark.parametrize("arguments", [(), ("--update-golden",)])
def test_a_conftest_that_loads_late_may_define_the_flag_too(project, arguments):
    project.recipes().write("unit/deep/conftest.py", OWN_FLAG)
    project.write("unit/deep/test_own.py", "def test_own(): assert True")
    assert project.pytest(*arguments).code == 0


def test_a_mark_filter_does_not_drop_the_gate_unseen(project):
    project.recipes().update()
    project.write("pytest.ini", "[pytest]\naddopts = -m unit\nmarkers = unit")
    project.write("test_own.py", "import pytest\n@pytest.mark.unit\ndef test_own(): assert True")
    project.gate().assert_exit(1, "deselected every check")
    assert "4 passed" in project.gate("-m", "unit or perfparity").out
