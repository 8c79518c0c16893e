"""`--perfparity-legacy-ref` compares each case with the same case at an old git revision."""

import os
import signal
import subprocess
import sys
import time

import pytest
from harness import B200, BIG, TINY

LEGACY_REF = "--perfparity-legacy-ref=HEAD"

NEW_RECIPE = """
def new_8gpu_h100_config():
    return Config()
"""


def test_the_old_revision_is_the_legacy_side(project):
    log = project.root / "log"
    # The goldens are never committed, so only the old revision has no golden folder.
    log_each_build = f"""
        with open({str(log)!r}, "a") as log:
            print("working-tree" if os.path.exists("golden") else "old-revision", file=log)
    """
    project.recipes().start_b200_with(log_each_build).commit()
    project.edit("recipes.py", "tp=2", "tp=16")
    project.write("recipes.py", project.read("recipes.py") + NEW_RECIPE)
    expected = {
        TINY: "passed",
        BIG: "passed",
        B200: "mismatched",
        "new_8gpu_h100_config": "skipped",
    }

    serial = project.update(LEGACY_REF)
    assert serial.statuses("legacy") == expected

    log.unlink()
    parallel = project.gate(LEGACY_REF, "-n2")
    assert parallel.statuses("legacy") == expected
    assert log.read_text().count("old-revision") == 1, "all workers share one build"


def test_hooks_come_from_the_working_tree_only_if_the_revision_has_none(project):
    project.recipes().commit()
    project.recipes('new = "tools.hooks:new"')
    hooks = """
        def new(case):
            return {"config": case.build(), "launcher": 1}
    """
    project.write("tools/__init__.py", "")
    project.write("tools/hooks.py", hooks)
    project.update(LEGACY_REF).assert_exit(0, "Hooks taken from today")

    project.commit()
    project.edit("tools/hooks.py", '"launcher": 1', '"launcher": 2')
    assert project.update(LEGACY_REF).paths("legacy") == {"launcher"}


def test_flop_suites_are_compared_too(project):
    project.write("flops/m.yaml", "model: {}\nworkloads: {w: {batch: 1, seq_len: 8}}")
    project.write("hooks.py", "def new(case): return 6 * case.seq_len")
    settings = """
        pythonpath = ["."]

        [flops.f]
        configs = "flops/*.yaml"
        new = "hooks:new"
    """
    project.settings(settings).commit()
    project.edit("hooks.py", "6 *", "4 *")

    result = project.update(LEGACY_REF).result("legacy")

    assert result["differences"] == [{"path": "flops", "expected": 48, "actual": 32}]


@pytest.mark.parametrize(
    ("old_source", "message"),
    [("import gone_module", "gone_module"), ("import os; os._exit(0)", "ended with")],
)
def test_a_revision_that_fails_to_load_is_an_error_for_every_case(project, old_source, message):
    project.recipes(source=old_source).commit()

    run = project.recipes().update(LEGACY_REF)

    assert set(run.statuses("legacy").values()) == {"error"}
    assert message in run.out


@pytest.mark.parametrize("failure", ["raise SystemExit(1)", "os._exit(1)"])
def test_what_a_failing_old_builder_printed_is_shown(project, failure):
    code = f"""
        os.system("echo tp=3 does not divide 32 heads")
        {failure}
    """
    project.recipes().start_b200_with(code).commit()

    run = project.recipes().update(LEGACY_REF, "-s")

    run.assert_exit(1, "tp=3 does not divide 32 heads")


def test_a_revision_with_nothing_to_compare_is_a_problem(project):
    project.commit()
    run = project.recipes().update(LEGACY_REF)
    assert run.problems() == ["idle-check"]


def test_a_removed_recipe_is_a_problem(project):
    project.recipes().update()
    project.commit()
    project.edit("recipes.py", "def tiny", "def _tiny")

    assert project.update(LEGACY_REF).problems() == ["dropped"]


def test_the_cases_of_a_renamed_module_are_not_mistaken_for_new_cases(project):
    project.recipes().update()
    project.commit()
    project.git("mv", "recipes.py", "renamed.py")
    project.edit("perfparity.toml", '"recipes"', '"renamed"')

    run = project.gate(LEGACY_REF)

    assert set(run.statuses("legacy").values()) == {"error"}


def test_the_error_for_an_unknown_revision_says_how_to_fetch_it(project, monkeypatch):
    outside_git = project.recipes().gate(LEGACY_REF)
    outside_git.assert_exit(4, "needs a git checkout")

    project.commit()
    project.commit()
    unfetched_branch = project.gate("--perfparity-legacy-ref=origin/dev")
    unfetched_branch.assert_exit(4, "git fetch origin dev")

    project.git("clone", "--depth=1", project.root.as_uri(), "shallow")
    monkeypatch.chdir("shallow")
    shallow_clone = project.gate("--perfparity-legacy-ref=HEAD~1")
    shallow_clone.assert_exit(4, "git fetch --unshallow")


@pytest.mark.parametrize(
    ("number", "arguments", "exit_code"),
    [
        pytest.param(signal.SIGINT, [], pytest.ExitCode.INTERRUPTED, id="Ctrl-C"),
        pytest.param(signal.SIGTERM, ["-p", "xdist.plugin", "-n1"], -signal.SIGTERM, id="SIGTERM"),
    ],
)
def test_nothing_is_left_behind_after_a_signal(project, tmp_path, number, arguments, exit_code):
    started = tmp_path / "started"
    temporary_folder = tmp_path / "temporary"
    temporary_folder.mkdir()
    start_and_hang = f"""
        import pathlib, time
        pathlib.Path({str(started)!r}).touch()
        time.sleep(60)
    """
    project.recipes().start_b200_with(start_and_hang).commit()
    files_before = set(project.root.rglob("*"))

    process = subprocess.Popen(
        [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", LEGACY_REF, *arguments],
        env=os.environ | {"TMPDIR": str(temporary_folder)},
        stdout=subprocess.DEVNULL,
        # If these tests run as a background job, the child would otherwise ignore SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while process.poll() is None and not started.exists():
        time.sleep(0.02)
    process.send_signal(number)

    assert process.wait(timeout=30) == exit_code
    assert set(project.root.rglob("*")) == files_before
    assert list(temporary_folder.iterdir()) == []
