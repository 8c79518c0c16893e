"""The gate never switches off, or takes more than was asked for, without saying so."""

import pytest
from harness import B200

RUNS = '[runs.nightly]\nfiles = "results/*"'
OWN_UPDATE_FLAG = """
def pytest_addoption(parser):
    parser.addoption("--update-golden", action="store_true")
"""


@pytest.fixture
def recorded(project):
    project.write("test_unit.py", "def test_unit(): pass")
    project.recipes().update()
    return project


@pytest.mark.parametrize(
    "option", ["-k 'not gpu'", "--deselect perfparity.toml", "-m 'not perfparity'"]
)
def test_an_option_in_addopts_that_drops_every_check_fails_the_run(recorded, option):
    recorded.write("pytest.ini", f"[pytest]\naddopts = {option}")
    # This argument ends like the option's value, but does not select anything.
    run = recorded.gate("--perfparity-settings=perfparity.toml")
    run.assert_exit(1, "in addopts or PYTEST_ADDOPTS deselected every check")


def test_the_suggested_keywords_select_the_gate_again(recorded):
    run = recorded.gate(PYTEST_ADDOPTS="-k '(not gpu) or perfparity'")
    assert run.report["complete"]


def test_keywords_in_addopts_that_drop_some_checks_get_a_note(recorded):
    recorded.gate(PYTEST_ADDOPTS="-k 'not b200'").assert_exit(0, "deselected 1 check")


def test_keywords_on_the_command_line_are_the_users_choice(recorded):
    recorded.gate("-k", "test_unit").assert_exit(0, "INCOMPLETE")


def test_a_shared_update_flag_aimed_at_an_ordinary_test_leaves_the_goldens_alone(recorded):
    recorded.write("conftest.py", OWN_UPDATE_FLAG)
    before = recorded.goldens()
    run = recorded.pytest("test_unit.py::test_unit", "--update-golden", LR="0.5")
    run.assert_exit(0, "add --perfparity to update them too")
    assert recorded.goldens() == before

    recorded.pytest("--update-golden", LR="0.5")
    assert recorded.goldens() != before


def write_run(project, loss):
    rows = [f"{step},1,{loss - step / 100}" for step in range(1, 30)]
    project.write("results/job.csv", "\n".join(["step,step_time,loss", *rows]))


def test_a_word_that_names_a_changed_path_and_a_run_check_is_refused(project):
    project.recipes(RUNS, source="def a_8gpu_h100_config(): return {'loss': 'ce'}")
    write_run(project, loss=7)
    project.update()
    before = project.goldens()
    project.edit("recipes.py", "'ce'", "'fused'")
    write_run(project, loss=9)

    both_forms = ("--perfparity-accept=perf:loss", "--perfparity-accept=nightly:loss")
    project.gate().assert_exit(1, *both_forms)
    project.update("--perfparity-accept=loss").assert_exit(1, "nothing was written", "perf:loss")
    assert project.goldens() == before

    project.update("--perfparity-accept=perf:loss")
    assert project.goldens()["nightly/job.yaml"] == before["nightly/job.yaml"]
    project.update("--perfparity-accept=loss")
    project.gate().assert_exit(0)


@pytest.mark.parametrize(
    ("file", "content"), [("conftest.py", "raise RuntimeError"), ("perfparity.toml", "not toml")]
)
def test_a_run_that_ends_early_leaves_no_earlier_report_behind(recorded, file, content):
    recorded.gate("--perfparity-report=old.md")
    recorded.write(file, content)
    recorded.gate("--perfparity-report=old.md")
    assert not (recorded.root / "old.md").exists()


def test_a_huge_tolerance_and_a_stray_file_get_a_warning(recorded):
    recorded.write("golden/perf/tiny copy.yml", "lr: 1")
    run = recorded.recipes("tolerance = { lr = 5 }").gate()
    run.assert_exit(0, "the tolerance of lr is 5", "golden/perf/tiny copy.yml")


def test_what_a_failing_builder_printed_is_in_its_result_without_secrets(recorded):
    recorded.start_b200_with(
        "print('tp=3 does not fit', os.environ['HF_TOKEN']); raise SystemExit(1)"
    )
    run = recorded.gate(HF_TOKEN="hf_FAKE00000000")
    assert run.cases("golden", "error") == {B200}
    assert run.result("golden", "error")["output"] == "tp=3 does not fit <redacted>"


@pytest.mark.parametrize("flags", [[], ["--log-file=gate.log"], ["-p", "no:logging"]])
def test_what_a_failing_builder_logged_is_in_its_result_once(recorded, flags):
    recorded.start_b200_with("import logging; logging.getLogger('a').error('no fit'); 1 / 0")
    output = recorded.gate(*flags).result("golden", "error")["output"]
    assert output.count("no fit") == 1


def test_a_log_file_still_gets_what_builders_log(recorded):
    recorded.start_b200_with("import logging; logging.getLogger('a').error('no fit')")
    recorded.gate("--log-file=gate.log")
    assert "no fit" in recorded.read("gate.log")
