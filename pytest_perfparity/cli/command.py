"""What every subcommand provides, and the exit codes that they share."""

from argparse import ArgumentParser, Namespace
from enum import IntEnum
from typing import Protocol


class ExitCode(IntEnum):
    """The exit codes of the `perfparity` command."""

    OK = 0
    #: The files differ, or the run failed.
    FAILED = 1
    BAD_INPUT = 2
    # Shells report a signal as 128 plus its number.
    INTERRUPTED = 130
    BROKEN_PIPE = 141


class Command(Protocol):
    """A module that implements a subcommand.

    The module's name is the name of the command, and its docstring is the command's `--help`.
    The first line of the docstring appears in the list of commands.
    """

    __name__: str

    def add_arguments(self, parser: ArgumentParser) -> None:
        """Declare the command's arguments."""

    def run(self, options: Namespace) -> int:
        """Run the command and return its exit code. Raise `UserError` for bad input."""
