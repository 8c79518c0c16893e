"""The gate spread over processes and machines."""

import shutil
import socket
import subprocess
import sys

from harness import B200, TINY


def test_socket_workers_write_nothing_into_their_own_checkouts(project, tmp_path):
    project.recipes()
    servers, gateways = [], []
    try:
        for name in "ab":
            with socket.create_server(("127.0.0.1", 0)) as probe:
                address = f"127.0.0.1:{probe.getsockname()[1]}"
            command = [sys.executable, "-u", "-m", "execnet.script.socketserver", address]
            checkout = shutil.copytree(project.root, tmp_path / name)
            servers.append(
                subprocess.Popen(
                    command, cwd=checkout, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
                )
            )
            assert servers[-1].stdout.readline()  # it prints once it listens
            gateways.append(f"--tx=socket={address}//chdir={checkout}")
        run = project.update("--dist=load", *gateways)
    finally:
        for server in servers:
            server.kill()
            server.communicate()
    assert (run.code, run.report["complete"], len(project.goldens())) == (0, True, 3), run
    assert not list(tmp_path.glob("*/golden"))
    assert project.gate().code == 0


def test_a_worker_that_crashes_is_its_check_s_error_and_no_golden_is_removed(project):
    project.recipes().update()
    project.write("golden/perf/gone.yaml", project.goldens()[f"perf/{TINY}.yaml"])
    before = project.goldens()
    run = project.update("-n2", RUN="os._exit(0)")
    assert run.code != 0 and "crashed" in run.result("golden", "error")["message"]
    assert (run.cases("golden", "error"), project.goldens()) == ({B200}, before)


def test_shards_from_pytest_split_merge(project, cli):
    project.recipes().update()
    for group in "12":
        project.gate(
            "-p",
            "pytest_split.plugin",
            "--splits=2",
            f"--group={group}",
            f"--perfparity-report={group}.json",
            subprocess=True,
        )
    assert [
        cli("report", *shards).code for shards in (["1.json"], ["2.json"], ["1.json", "2.json"])
    ] == [1, 1, 0]
