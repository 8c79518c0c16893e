"""The `perfparity` command. Each subcommand is a module that follows the `Command` protocol."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import NoReturn

from pytest_perfparity.cli import comment, diff, flops, init, models, read, report, show, waive
from pytest_perfparity.cli.command import Command, ExitCode
from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.escaping import escape_for_terminal
from pytest_perfparity.core.secrets import Secrets

COMMANDS: Sequence[Command] = (init, models, show, waive, diff, report, comment, flops, read)


class _Parser(argparse.ArgumentParser):
    """A parser that reports a bad argument in one line, like any other bad input."""

    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}; see `{self.prog} --help`")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the subcommand that the arguments name, and return its exit code."""
    parser = _build_parser()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Printing must not fail on a terminal that is not UTF-8.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        options = parser.parse_args(arguments)
        return int(options.run(options))
    except UserError as error:
        message = Secrets().scrub(f"perfparity: {error}")
        print(escape_for_terminal(message), file=sys.stderr)
        return ExitCode.BAD_INPUT
    except RecursionError:
        print("perfparity: the input nests too deeply to be read; flatten it", file=sys.stderr)
        return ExitCode.BAD_INPUT
    except KeyboardInterrupt:
        return ExitCode.INTERRUPTED
    except BrokenPipeError:
        _discard_stdout()
        return ExitCode.BROKEN_PIPE


def _build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="perfparity",
        description="Tools around the gate. The gate itself is `pytest --perfparity`.",
        epilog="Exit codes: 0 success, 1 a difference or a failed run, 2 bad input.",
    )
    parser.add_argument("--version", action="version", version=version("pytest-perfparity"))
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in COMMANDS:
        name = command.__name__.rpartition(".")[2]
        description = command.__doc__ or ""
        summary = description.partition("\n")[0]
        subparser = subparsers.add_parser(
            name,
            help=summary,
            description=description,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    return parser


def _discard_stdout() -> None:
    """Keep Python from failing again when it flushes to a closed pipe, as after `| head`."""
    devnull = os.open(os.devnull, os.O_WRONLY)
    os.dup2(devnull, sys.stdout.fileno())
