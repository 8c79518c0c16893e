"""Calls a function in a fresh Python process that cannot outlive this one.

The child runs under `child_guard.py`, which holds a pipe from this process. However this process
ends, SIGKILL included, the pipe closes, and the guard kills the child and removes its files.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TypeVar

from pytest_perfparity.core.errors import UserError

Request = TypeVar("Request")
Answer = TypeVar("Answer")

_GUARD_SCRIPT = Path(__file__).with_name("child_guard.py")
_CHILD_SCRIPT = "from pytest_perfparity.core.child_process import serve; serve()"
_MAX_OUTPUT_BYTES = 8000


class ChildFailed(UserError):
    """The child ended without an answer, as after a crash or `os._exit`."""

    def __init__(self, code: int, output: str) -> None:
        super().__init__(f"the subprocess ended with code {code}")
        self.code = code
        #: The end of what it printed. It may hold secrets.
        self.output = output


def call_in_child(
    function: Callable[[Request, Path], Answer],
    request: Request,
    *,
    cwd: Path,
    environment: Mapping[str, str],
) -> Answer:
    """Return `function(request, scratch_folder)`, as a fresh Python process computes it.

    The function, the request and the answer must be picklable. Afterwards the scratch folder is
    gone, and so is every process that the function started.
    """
    # These files have no name, so nothing can leave them behind.
    with tempfile.TemporaryFile() as exchange, tempfile.TemporaryFile("a+b") as output:
        pickle.dump((function, request), exchange)
        exchange.flush()
        answer_start = exchange.tell()

        code = _run_guarded(exchange, output, cwd, environment)

        # The child has moved the position that both share, so this needs a fresh buffer.
        with open(exchange.fileno(), "rb", closefd=False) as reader:
            reader.seek(answer_start)
            pickled_answer = reader.read()
        try:
            answer: Answer = pickle.loads(pickled_answer)
        except (EOFError, pickle.UnpicklingError):
            raise ChildFailed(code, _read_end(output.fileno(), start=0)) from None
    return answer


def serve() -> None:
    """Run in the child: read the call from the exchange file, and append its answer."""
    exchange_fd, scratch = sys.argv[1:]
    del sys.argv[1:]
    os.set_inheritable(int(exchange_fd), False)
    with os.fdopen(int(exchange_fd), "r+b") as exchange:
        exchange.seek(0)
        function, request = pickle.loads(exchange.read())
        answer = function(request, Path(scratch).resolve())
        pickle.dump(answer, exchange)


class ChildOutput:
    """In a child, reads back what it and its own subprocesses have printed."""

    def __init__(self) -> None:
        # A copy still works if the user's code redirects standard output.
        self._fd = os.dup(sys.stdout.fileno())
        self._start = 0

    def take(self) -> str:
        """Return the end of what was printed since the last call. It may hold secrets."""
        text = _read_end(self._fd, self._start)
        self._start = os.fstat(self._fd).st_size
        return text


def _run_guarded(
    exchange: IO[bytes], output: IO[bytes], cwd: Path, environment: Mapping[str, str]
) -> int:
    exchange_fd = str(exchange.fileno())
    # -I and -S keep the user's start-up code out of the guard.
    guard_command = [sys.executable, "-I", "-S", str(_GUARD_SCRIPT), tempfile.gettempdir()]
    # -P keeps the working directory off the import path, -B keeps bytecode out of the project,
    # and -u keeps standard output and standard error in order.
    child_command = [sys.executable, "-P", "-B", "-u", "-c", _CHILD_SCRIPT, exchange_fd]
    guard = subprocess.Popen(
        [*guard_command, exchange_fd, *child_command],
        cwd=cwd,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=output,
        pass_fds=[exchange.fileno()],
        start_new_session=True,  # A SIGKILL for our process group must not reach the guard.
    )
    assert guard.stdin is not None
    with _termination_delayed(on_signal=guard.stdin.close):
        try:
            return guard.wait()
        finally:
            # After Ctrl-C the child is still running.
            guard.stdin.close()
            guard.wait()


@contextmanager
def _termination_delayed(on_signal: Callable[[], None]) -> Iterator[None]:
    """Let SIGTERM and SIGHUP end this process only after the block, so that it ends last."""
    received = []

    def handle(number: int, frame: object) -> None:
        received.append(number)
        on_signal()

    handled = []
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGTERM, signal.SIGHUP):
            # Leave alone what `nohup` or the user's code has set up.
            if signal.getsignal(number) is signal.SIG_DFL:
                signal.signal(number, handle)
                handled.append(number)
    try:
        yield
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


def _read_end(fd: int, start: int) -> str:
    """Return the last whole lines of the file that come after `start`."""
    size = os.fstat(fd).st_size
    offset = max(start, size - _MAX_OUTPUT_BYTES)
    text = os.pread(fd, _MAX_OUTPUT_BYTES, offset).decode(errors="replace")
    if offset > start:
        # A secret that is cut in two would not be recognised.
        text = text.partition("\n")[2]
    return text.rstrip()
