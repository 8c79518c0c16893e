"""Compare two YAML or JSON files, or two folders of them, by cause.

Exits 1 if they differ.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from pytest_perfparity.cli.output import print_report
from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.documents import read_document
from pytest_perfparity.core.files.text import read_text
from pytest_perfparity.core.plans import CasePlan, SuitePlan
from pytest_perfparity.core.results import Result, Status
from pytest_perfparity.core.secrets import Secrets
from pytest_perfparity.core.suite_kinds import FILES
from pytest_perfparity.goldens.file_format import parse_golden
from pytest_perfparity.goldens.store import is_golden
from pytest_perfparity.report.files import render_json
from pytest_perfparity.report.model import Report
from pytest_perfparity.snapshot.capture import Capturer, Snapshot
from pytest_perfparity.snapshot.diff import differences, drop_ignored

_SUFFIXES = (".yaml", ".yml", ".json")
_SUITE, _CHECK = "files", "diff"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("old", metavar="A", type=Path, help="the old file or folder")
    parser.add_argument("new", metavar="B", type=Path, help="the new file or folder")
    parser.add_argument(
        "--ignore",
        metavar="GLOB",
        action="append",
        default=[],
        help="leave out these paths; repeatable",
    )
    parser.add_argument("--json", action="store_true", help="print the JSON report")
    parser.add_argument("-v", "--verbose", action="count", help="show every cause, file and value")


def run(options: Namespace) -> int:
    old, new = _files_of(options.old, options.new)
    capturer = Capturer(Path("/"), Secrets(), options.ignore)
    names = sorted(old.keys() | new.keys())
    results = [
        _compare(name, old[name], new[name], capturer)
        if name in old and name in new
        else Result(
            _SUITE,
            name,
            _CHECK,
            Status.MISMATCHED,
            f"only in {options.old if name in old else options.new}",
        )
        for name in names
    ]
    cases = tuple(CasePlan(name, (_CHECK,)) for name in names)
    report = Report(
        [SuitePlan(_SUITE, FILES, cases, ignore=tuple(options.ignore))], results, [], command=""
    )
    if options.json:
        print(render_json(report), end="")
    else:
        print_report(report, bool(options.verbose))
    return int(report.failed)


def _files_of(old: Path, new: Path) -> tuple[dict[str, Path], dict[str, Path]]:
    for path in (old, new):
        if not path.exists():
            raise UserError(f"{path}: does not exist; name two files or two folders")
    if old.is_dir() != new.is_dir():
        raise UserError(f"one of {old} and {new} is a folder; name two files or two folders")
    if not old.is_dir():
        return {new.name: old}, {new.name: new}
    before, after = (
        {
            path.relative_to(folder).as_posix(): path
            for path in folder.rglob("*")
            if path.suffix.lower() in _SUFFIXES and path.is_file()
        }
        for folder in (old, new)
    )
    if not before and not after:
        raise UserError(
            f"neither {old} nor {new} holds a {', '.join(_SUFFIXES)} file, so there is nothing to compare"
        )
    return before, after


def _compare(name: str, old_file: Path, new_file: Path, capturer: Capturer) -> Result:
    old, new = _snapshot(old_file, capturer), _snapshot(new_file, capturer)
    found = differences(old.tree, new.tree)
    if not found and new.is_empty:
        raise UserError(
            f"{new_file}: is empty, or --ignore covers all of it, so there is nothing to compare"
        )
    status = Status.MISMATCHED if found else Status.PASSED
    redacted, ignored = (
        tuple(sorted(old.redacted | new.redacted)),
        tuple(sorted(old.ignored | new.ignored)),
    )
    return Result(
        _SUITE, name, _CHECK, status, differences=found, redacted=redacted, ignored=ignored
    )


def _snapshot(file: Path, capturer: Capturer) -> Snapshot:
    if not is_golden(file):
        return capturer.capture(read_document(file, str(file)))
    # A golden is a captured tree already, and capturing it again would escape its markers.
    tree = parse_golden(read_text(file, str(file)), str(file))
    seen = capturer.capture(tree)
    return Snapshot(drop_ignored(tree, capturer.ignore), seen.redacted, seen.ignored)
