"""The script that a fresh process runs. Requests come on standard input, as pickles.

It imports nothing of the plugin, because pytest warns about a plugin that is already imported.
"""

import os
import pickle
import signal
import sys
import threading
import time
from typing import Any

CLOCK_SHIFT_SECONDS = 61


class Channel:
    """The pipes to the process that runs the checks. The plugin finds them under this name."""

    __name__ = "perfparity-channel"

    def __init__(self) -> None:
        self._requests = os.fdopen(os.dup(0), "rb")
        self._replies = os.fdopen(os.dup(1), "wb")
        # Whatever the user's code reads or prints must stay out of the pipes.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def receive(self) -> Any:
        """Return the next request, or None once the other process has finished or died."""
        try:
            return pickle.load(self._requests)
        except EOFError:
            return None

    def send(self, reply: object) -> None:
        sys.stdout.flush()
        sys.stderr.flush()
        pickle.dump(reply, self._replies)
        self._replies.flush()


def exit_when_orphaned(parent: int) -> None:
    """While a builder hangs, nothing reads the pipe that would tell of the parent's end."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os.kill(os.getpid(), signal.SIGKILL)


def move_the_clock_forward() -> None:
    """Make `int(time.time())` differ, although both processes build a case in the same second."""
    seconds = time.time
    nanoseconds = time.time_ns
    time.time = lambda: seconds() + CLOCK_SHIFT_SECONDS
    time.time_ns = lambda: nanoseconds() + CLOCK_SHIFT_SECONDS * 10**9


def main() -> None:
    threading.Thread(target=exit_when_orphaned, args=[os.getppid()], daemon=True).start()
    channel = Channel()
    start = channel.receive()
    sys.path[:] = start["import_path"]
    sys.argv[:] = start["argv"]
    import pytest

    # `datetime` has a clock of its own. Its whole seconds differ only if a second has passed.
    time.sleep(max(0, start["not_before"] - time.time()))
    move_the_clock_forward()
    sys.exit(pytest.main(start["arguments"], plugins=[channel, *start["plugins"]]))


if __name__ == "__main__":
    main()
