"""A function runs in a fresh process, and nothing of that process remains afterwards."""

import os
import signal
import subprocess
import sys
import time
from importlib import import_module

import pytest

from pytest_perfparity.core.child_process import ChildFailed, call_in_child

JOBS = """
import os, subprocess, sys, time
from pytest_perfparity.core.child_process import ChildOutput

def describe(request, scratch):
    return {"request": request, "scratch": scratch, "argv": sys.argv[1:], "x": os.environ["X"]}

def crash(text, scratch):
    print(text)
    os._exit(3)

def print_twice(request, scratch):
    output = ChildOutput()
    print("first")
    first = output.take()
    print("second", file=sys.stderr)
    os.system("echo third")
    return first, output.take()

def start_sleepers(request, scratch):
    sleeper = subprocess.Popen(["sleep", "60"])
    daemon = subprocess.Popen(["sleep", "60"], start_new_session=sys.platform == "linux")
    return [os.getpid(), sleeper.pid, daemon.pid]

def hang(fifo, scratch):
    (scratch / "file").touch()
    with open(fifo, "w") as started:
        print(*start_sleepers(None, scratch), file=started)
    time.sleep(60)
"""

PARENT = """
import os, signal, sys
import child_jobs
from pytest_perfparity.core.child_process import call_in_child

# These tests may run as a background job or under nohup, where signals are ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
call_in_child(child_jobs.hang, sys.argv[1], cwd=".", environment=os.environ)
"""


@pytest.fixture
def call(tmp_path, monkeypatch):
    """Return a function that calls one of the jobs above in a child."""
    (tmp_path / "child_jobs.py").write_text(JOBS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    def call_job(name, request=None):
        job = getattr(import_module("child_jobs"), name)
        return call_in_child(job, request, cwd=tmp_path, environment=os.environ | {"X": "1"})

    return call_job


def running(pids):
    return [pid for pid in pids if is_running(pid)]


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def test_the_answer_comes_back_and_the_scratch_folder_is_gone(call):
    large_request = "x" * 200_000

    answer = call("describe", large_request)

    assert answer["request"] == large_request
    assert answer["argv"] == []
    assert answer["x"] == "1"
    assert not answer["scratch"].exists()


def test_a_crash_gives_its_code_and_the_last_whole_lines(call):
    with pytest.raises(ChildFailed) as crash:
        call("crash", "x" * 10_000 + "\nout of memory")

    assert crash.value.code == 3
    assert crash.value.output == "out of memory"


def test_a_child_reads_back_what_it_and_its_subprocesses_printed(call):
    assert call("print_twice") == ("first", "second\nthird")


def test_processes_that_the_child_leaves_running_are_killed(call):
    assert running(call("start_sleepers")) == []


@pytest.mark.usefixtures("call")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGINT", "SIGKILL"])
def test_nothing_outlives_the_parent(tmp_path, name):
    number = signal.Signals[name]
    temporary_folder = tmp_path / "temporary"
    temporary_folder.mkdir()
    fifo = tmp_path / "started"
    os.mkfifo(fifo)
    parent = subprocess.Popen(
        [sys.executable, "-c", PARENT, fifo],
        env=os.environ | {"TMPDIR": str(temporary_folder)},
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    pids = list(map(int, fifo.read_text().split()))

    os.killpg(parent.pid, number)

    assert parent.wait(timeout=30) == -number
    if number == signal.SIGKILL:
        wait_until_empty(temporary_folder)
    assert running(pids) == []
    assert list(temporary_folder.iterdir()) == []


def wait_until_empty(folder):
    for _ in range(1500):
        if not any(folder.iterdir()):
            return
        time.sleep(0.02)
