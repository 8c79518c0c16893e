"""The process between the gate and its child. It cleans up after the child, whatever ends the gate.

    python child_guard.py TEMPORARY_FOLDER EXCHANGE_FD COMMAND...

It makes a scratch folder, and runs the command with that folder as one more argument. When the
command ends, or standard input closes because the parent is gone, it kills all that the command
started and removes the folder. It runs as a script, so it may import only the standard library.
"""

import os
import select
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

_POLL_SECONDS = 0.02
# From <linux/prctl.h>.
_PR_SET_CHILD_SUBREAPER = 36
# As in a shell, a command that a signal killed has this exit code plus the signal's number.
_KILLED_BY_SIGNAL = 128


def main(temporary_folder: str, exchange_fd: str, *command: str) -> int:
    # A scheduler may signal every process of a job. This one must stay to clean up.
    # With SIG_IGN in place of a handler, the child would ignore these signals too.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, frame: None)
    _adopt_orphans()

    with tempfile.TemporaryDirectory(prefix="perfparity-", dir=temporary_folder) as scratch:
        child = subprocess.Popen(
            [*command, scratch],
            stdin=subprocess.DEVNULL,
            pass_fds=[int(exchange_fd)],
            process_group=0,
        )
        try:
            _wait_for_child_or_parent(child)
        finally:
            _kill_with_descendants(child)

    if child.returncode < 0:
        return _KILLED_BY_SIGNAL - child.returncode
    return child.returncode


def _adopt_orphans() -> None:
    """On Linux, become the parent of any descendant whose own parent ends.

    This finds the ones that left the child's process group, as daemons and torchrun's workers do.
    """
    if sys.platform != "linux":
        return
    with suppress(ImportError):  # Python can be built without ctypes.
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))


def _wait_for_child_or_parent(child: subprocess.Popen[bytes]) -> None:
    while child.poll() is None:
        # The parent never writes, so the pipe becomes readable only when it closes.
        closed, _, _ = select.select([sys.stdin], [], [], _POLL_SECONDS)
        if closed:
            return


def _kill_with_descendants(child: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    child.kill()
    child.wait()

    # Killing an orphan makes orphans of its own children.
    while _kill_orphans():
        pass


def _kill_orphans() -> bool:
    """Kill the processes that were adopted, and return whether there were any."""
    killed_any = False
    for pid in _own_children():
        with suppress(PermissionError):  # It was started with sudo.
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
            killed_any = True
    return killed_any


def _own_children() -> list[int]:
    if sys.platform != "linux":
        return []
    parent_line = f"\nPPid:\t{os.getpid()}\n".encode()
    children = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # The process has just ended.
            if parent_line in (process / "status").read_bytes():
                children.append(int(process.name))
    return children


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
