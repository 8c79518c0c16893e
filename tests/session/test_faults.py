"""Whatever goes wrong during an update, every golden is whole: the old one or the new."""

import os
import subprocess
import sys

import pytest
from harness import B200, RECIPES

MANY = "import os\n" + "".join(
    f"def m{n}_8gpu_h100_config(): return [os.environ['V']] * 500\n" for n in range(40)
)
DIE = """
import os, pathlib
calls, original = [], pathlib.Path.{method}
def die_on_the_fifth(path, *arguments):
    if path.name.endswith("-draft") and (calls.append(1) or len(calls)) == 5:
        {last_act}
    return original(path, *arguments)
pathlib.Path.{method} = die_on_the_fifth
"""


def versions(project, *values):
    """The goldens that an update writes for each value. Those of the first are left in place."""
    found = []
    for value in reversed(values):
        project.recipes(source=MANY).update(V=value)
        found.insert(0, project.goldens())
    return found


def assert_whole(project, *either):
    now = project.goldens()
    assert all(now[name] in [version[name] for version in either] for name in either[0])


@pytest.mark.parametrize(
    ("method", "last_act"),
    [
        ("write_bytes", "original(path, arguments[0][:99]); os.kill(os.getpid(), 9)"),
        ("replace", "os.kill(os.getpid(), 9)"),
        ("replace", "raise KeyboardInterrupt"),
        (
            "write_bytes",
            "original(path, arguments[0][:99]); raise OSError(28, 'No space left on device')",
        ),
    ],
)
def test_an_update_that_dies_while_it_writes(project, method, last_act):
    old, new = versions(project, "old", "new")
    conftest = project.write("conftest.py", DIE.format(method=method, last_act=last_act))
    assert project.update(V="new", subprocess=True).code != 0
    assert_whole(project, old, new)
    conftest.unlink()
    assert (project.update(V="new").code, project.goldens()) == (0, new)


def test_two_updates_at_once(project):
    old, one, other = versions(project, "old", "one", "other")
    command = [sys.executable, "-m", "pytest", "--update-golden", "-p", "no:cacheprovider"]
    updates = [
        subprocess.Popen(command, env=os.environ | {"V": v}, stdout=subprocess.DEVNULL)
        for v in ("one", "other")
    ]
    assert [update.wait(60) for update in updates] == [0, 0]
    assert_whole(project, one, other)
    assert project.goldens().keys() == old.keys()


def test_a_folder_that_cannot_be_written_fails_each_check_in_junit_too(project):
    project.recipes().write("golden/perf", "a file is in the way")
    project.update("--junitxml=out/junit.xml").assert_exit(1, "cannot be written", "3 failed")
    assert 'failures="3"' in project.read("out/junit.xml")


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_a_read_only_folder(project):
    project.recipes().update()
    before = project.goldens()
    (project.root / "golden/perf").chmod(0o555)
    project.update(LR="1").assert_exit(1, "Permission denied")
    assert project.goldens() == before


def test_a_value_whose_repr_or_attributes_raise_harms_no_other_case(project):
    mute = "class Mute:\n    def __repr__(self): raise SystemExit\n    def __getattribute__(*_): raise RuntimeError\n"
    source = (
        RECIPES.replace("Config(Model(tp=2))", "Config(Model(tp=Mute()))")
        + mute
        + "    __slots__ = ('x',)"
    )
    run = project.recipes(source=source).update()
    run.assert_exit(1, "model.tp")
    assert (run.cases("golden", "error"), len(project.goldens())) == ({B200}, 2)
