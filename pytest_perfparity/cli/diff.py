"""Compare two YAML or JSON files, or two folders of them, and group changes by cause.

Exits 1 if they differ.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from pytest_perfparity.cli.command import ExitCode
from pytest_perfparity.cli.output import print_report
from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.documents import read_document
from pytest_perfparity.core.plans import CasePlan, SuitePlan
from pytest_perfparity.core.results import Result, Status
from pytest_perfparity.core.secrets import Secrets
from pytest_perfparity.core.suite_kinds import FILES
from pytest_perfparity.goldens.reader import StoredGolden, in_common_format, read_golden_file
from pytest_perfparity.goldens.store import header_in, is_defaults_file, is_golden
from pytest_perfparity.report.files import render_json
from pytest_perfparity.report.model import Report
from pytest_perfparity.report.scrubbing import scrub_report
from pytest_perfparity.snapshot.capture import Capturer, Snapshot
from pytest_perfparity.snapshot.diff import differences, drop_ignored
from pytest_perfparity.snapshot.stored_secrets import leak_warning, scrub_stored

_SUFFIXES = (".yaml", ".yml", ".json")
# In the report, each pair of files is a case of one suite, with one check.
_SUITE = "files"
_CHECK = "diff"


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
    old_files, new_files = _find_files(options.old, options.new)
    capturer = Capturer(Path("/"), Secrets(), options.ignore)
    cases = []
    results = []
    for name in sorted(old_files.keys() | new_files.keys()):
        cases.append(CasePlan(name, checks=(_CHECK,)))
        if name not in new_files:
            results.append(_only_in(options.old, name))
        elif name not in old_files:
            results.append(_only_in(options.new, name))
        else:
            results.append(_compare(name, old_files[name], new_files[name], capturer))

    plan = SuitePlan(_SUITE, FILES, tuple(cases), ignore=tuple(options.ignore))
    report = scrub_report(Report([plan], results, [], command=""), capturer.secrets)
    if options.json:
        print(render_json(report), end="")
    else:
        print_report(report, show_all=bool(options.verbose))
    if report.failed:
        return ExitCode.FAILED
    return ExitCode.OK


def _find_files(old: Path, new: Path) -> tuple[dict[str, Path], dict[str, Path]]:
    """Return the old files and the new files, each by the name that pairs them up."""
    for path in (old, new):
        if not path.exists():
            raise UserError(f"{path}: does not exist; name two files or two folders")
    if old.is_dir() != new.is_dir():
        raise UserError(f"one of {old} and {new} is a folder; name two files or two folders")
    if not old.is_dir():
        return {new.name: old}, {new.name: new}

    old_files = _documents_in(old)
    new_files = _documents_in(new)
    if not old_files and not new_files:
        raise UserError(
            f"neither {old} nor {new} contains a {', '.join(_SUFFIXES)} file, "
            "so there is nothing to compare"
        )
    return old_files, new_files


def _documents_in(folder: Path) -> dict[str, Path]:
    documents = {}
    for path in folder.rglob("*"):
        if path.suffix.lower() in _SUFFIXES and path.is_file() and not is_defaults_file(path):
            name = path.relative_to(folder).as_posix()
            documents[name] = path
    return documents


def _only_in(folder: Path, name: str) -> Result:
    return Result(_SUITE, name, _CHECK, Status.MISMATCHED, message=f"only in {folder}")


def _compare(name: str, old_file: Path, new_file: Path, capturer: Capturer) -> Result:
    old, old_notes = _read(old_file, capturer)
    new, new_notes = _read(new_file, capturer)
    trees = (old.tree, new.tree)
    old_header = header_in(old_file)
    new_header = header_in(new_file)
    if old_header and new_header:
        goldens = (StoredGolden(old.tree, old_header), StoredGolden(new.tree, new_header))
        trees = in_common_format(*goldens, capturer.secrets)
    found = differences(*trees)
    if not found and new.is_empty:
        raise UserError(
            f"{new_file}: is empty, or --ignore covers all of it, so there is nothing to compare"
        )
    return Result(
        suite=_SUITE,
        case=name,
        check=_CHECK,
        status=Status.MISMATCHED if found else Status.PASSED,
        differences=found,
        redacted=tuple(sorted(old.redacted | new.redacted)),
        ignored=tuple(sorted(old.ignored | new.ignored)),
        notes=old_notes + new_notes,
    )


def _read(file: Path, capturer: Capturer) -> tuple[Snapshot, tuple[str, ...]]:
    """Return the file's snapshot, and a warning if it is a golden that holds a secret."""
    label = str(file)
    if not is_golden(file):
        return capturer.capture(read_document(file, label)), ()

    stored = scrub_stored(read_golden_file(file).tree, capturer.secrets)
    # A golden is already a captured tree, and capturing it again would escape its markers.
    # The second capture is used only for its lists of redacted and ignored paths.
    captured = capturer.capture(stored.tree)
    tree = drop_ignored(stored.tree, capturer.ignore)
    snapshot = Snapshot(tree, captured.redacted, captured.ignored)
    if not stored.leaked_paths:
        return snapshot, ()
    return snapshot, (leak_warning(stored.leaked_paths),)
