"""Whatever goes wrong during an update, every golden stays intact, in its old or new version."""

import os
import subprocess
import sys

import pytest
from harness import B200, RECIPES

# A conftest.py that makes one method of Path fail on the draft of the fifth golden.
FAULTY_CONFTEST = """
import os, pathlib, signal

original = pathlib.Path.{method}
drafts = []

def kill_halfway(path, content):
    original(path, content[:99])
    os.kill(os.getpid(), signal.SIGKILL)

def fill_the_disk_halfway(path, content):
    original(path, content[:99])
    raise OSError(28, "No space left on device")

def kill(path, target):
    os.kill(os.getpid(), signal.SIGKILL)

def interrupt(path, target):
    raise KeyboardInterrupt

def fail_on_the_fifth_draft(path, *arguments):
    if path.name.endswith("-draft"):
        drafts.append(path)
        if len(drafts) == 5:
            {fault}(path, *arguments)
    return original(path, *arguments)

pathlib.Path.{method} = fail_on_the_fifth_draft
"""

UNREADABLE_CLASS = """
class Unreadable:
    __slots__ = ("x",)

    def __repr__(self):
        raise SystemExit

    def __getattribute__(self, name):
        raise RuntimeError
"""


def write_many_recipes(project):
    """Write 40 recipes whose goldens repeat the value of the variable VERSION."""
    lines = ["import os"]
    for number in range(40):
        lines.append(f"def m{number}_8gpu_h100_config(): return [os.environ['VERSION'] * 1000]")
    project.recipes(source="\n".join(lines))


def record_goldens(project, version):
    project.update(VERSION=version)
    return project.goldens()


def assert_each_golden_is_from_either(project, first, second):
    current = project.goldens()
    for name in first:
        assert current[name] in (first[name], second[name])


def start_update(version):
    command = [sys.executable, "-m", "pytest", "--update-golden", "-p", "no:cacheprovider"]
    environment = os.environ | {"VERSION": version}
    return subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)


@pytest.mark.parametrize(
    ("method", "fault"),
    [
        ("write_bytes", "kill_halfway"),
        ("write_bytes", "fill_the_disk_halfway"),
        ("replace", "kill"),
        ("replace", "interrupt"),
    ],
)
def test_an_update_that_dies_while_writing_damages_no_golden(project, method, fault):
    write_many_recipes(project)
    new = record_goldens(project, "new")
    old = record_goldens(project, "old")
    conftest = project.write("conftest.py", FAULTY_CONFTEST.format(method=method, fault=fault))

    failed = project.update(VERSION="new", subprocess=True)
    assert failed.code != 0
    assert_each_golden_is_from_either(project, old, new)

    conftest.unlink()
    retried = project.update(VERSION="new")
    assert retried.code == 0
    assert project.goldens() == new


def test_two_concurrent_updates_damage_no_golden(project):
    write_many_recipes(project)
    first = record_goldens(project, "first")
    second = record_goldens(project, "second")
    old = record_goldens(project, "old")

    first_update = start_update("first")
    second_update = start_update("second")
    first_update.wait(timeout=60)
    second_update.wait(timeout=60)

    assert first_update.returncode == 0
    assert second_update.returncode == 0
    assert_each_golden_is_from_either(project, first, second)
    assert project.goldens().keys() == old.keys()


def test_an_unwritable_folder_fails_each_check_in_junit_too(project):
    project.recipes()
    project.write("golden/perf", "a file is in the way")

    run = project.update("--junitxml=out/junit.xml")

    run.assert_exit(1, "cannot be written", "3 failed")
    assert 'failures="3"' in project.read("out/junit.xml")


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_a_read_only_folder_is_reported_and_left_unchanged(project):
    project.recipes().update()
    before = project.goldens()
    (project.root / "golden/perf").chmod(0o555)

    project.update(LR="1").assert_exit(1, "Permission denied")

    assert project.goldens() == before


def test_a_value_whose_repr_or_attributes_raise_affects_no_other_case(project):
    project.recipes(source=RECIPES + UNREADABLE_CLASS)
    project.edit("recipes.py", "Model(tp=2)", "Model(tp=Unreadable())")

    run = project.update()

    run.assert_exit(1, "model.tp")
    assert run.cases("golden", "error") == {B200}
    assert len(project.goldens()) == 2
