"""The gate works when its checks are spread over processes and machines."""

import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager

from harness import B200, BIG, TINY


@contextmanager
def socket_worker(checkout):
    """Run an xdist socket server in this folder, and yield the option that connects to it."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        _, free_port = probe.getsockname()
    address = f"127.0.0.1:{free_port}"
    server = subprocess.Popen(
        [sys.executable, "-u", "-m", "execnet.script.socketserver", address],
        cwd=checkout,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    try:
        assert server.stdout.readline()  # The server prints a line once it is listening.
        yield f"--tx=socket={address}//chdir={checkout}"
    finally:
        server.kill()
        server.communicate()


def test_under_xdist_the_controller_writes_and_reports(project):
    project.recipes()
    assert project.update("-n2").code == 0
    project.edit("recipes.py", "def tiny", "def _tiny")

    parallel = project.gate("-n2", TP="8")
    serial = project.gate(TP="8")

    assert parallel.report == serial.report
    assert parallel.statuses("golden") == {BIG: "mismatched", B200: "passed"}
    assert parallel.problems() == ["orphan"]


def test_under_xdist_a_collection_error_is_reported(project):
    project.recipes().edit("recipes.py", TINY, "bad_config")

    run = project.gate("-n2")

    assert run.code != 0
    assert run.problems() == ["collection"]


def test_socket_workers_write_nothing_into_their_own_checkouts(project, tmp_path):
    project.recipes()
    checkout_a = shutil.copytree(project.root, tmp_path / "a")
    checkout_b = shutil.copytree(project.root, tmp_path / "b")

    with socket_worker(checkout_a) as worker_a, socket_worker(checkout_b) as worker_b:
        run = project.update("--dist=load", worker_a, worker_b)

    assert run.code == 0, run
    assert run.report["complete"]
    assert len(project.goldens()) == 3
    assert list(tmp_path.glob("*/golden")) == []
    project.gate().assert_exit(0)


def test_a_worker_crash_is_an_error_of_its_check_and_removes_no_golden(project):
    project.recipes().update()
    project.write("golden/perf/gone.yaml", project.read(f"golden/perf/{TINY}.yaml"))
    before = project.goldens()

    run = project.start_b200_with("os._exit(0)").update("-n2")

    assert run.code != 0
    assert "crashed" in run.result("golden", "error")["message"]
    assert run.cases("golden", "error") == {B200}
    assert project.goldens() == before


def test_shards_from_pytest_split_pass_only_when_all_are_merged(project, cli):
    project.recipes().update()
    for group in (1, 2):
        project.gate(
            "-p",
            "pytest_split.plugin",
            "--splits=2",
            f"--group={group}",
            f"--perfparity-report={group}.json",
            subprocess=True,
        )

    assert cli("report", "1.json").code == 1
    assert cli("report", "2.json").code == 1
    assert cli("report", "1.json", "2.json").code == 0
