"""The `perfparity` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import NoReturn

from pytest_perfparity.cli import comment, diff, flops, init, read, report
from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.escaping import escape_for_terminal
from pytest_perfparity.core.secrets import Secrets

COMMANDS = (init, diff, report, comment, flops, read)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}; see `{self.prog} --help`")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _Parser(
        prog="perfparity",
        description="Tools around the gate. The gate itself is `pytest --perfparity`.",
        epilog="Exit codes: 0 all well, 1 a difference or a failed run, 2 bad input.",
    )
    parser.add_argument("--version", action="version", version=version("pytest-perfparity"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in COMMANDS:
        summary = (module.__doc__ or "").partition("\n")[0]
        command = commands.add_parser(
            module.__name__.rpartition(".")[2], help=summary, description=module.__doc__
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(
            errors="backslashreplace"
        )  # a terminal that is not UTF-8 must not end the report
    try:
        options = parser.parse_args(arguments)
        return int(options.run(options))
    except UserError as error:
        print(escape_for_terminal(Secrets().scrub(f"perfparity: {error}")), file=sys.stderr)
        return 2
    except RecursionError:
        print("perfparity: the input nests too deeply to be read; flatten it", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except (
        BrokenPipeError
    ):  # as under `| head`; else Python complains again when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
