"""Recognising a file's format from its content, and reading it."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.strict_json import load_json
from pytest_perfparity.core.files.text import CONFLICT, refuse_git_leftovers, unreadable
from pytest_perfparity.logs.formats import plain
from pytest_perfparity.logs.log_file import LARGEST_DOCUMENT, LogFile, without_colours
from pytest_perfparity.logs.run import Recorder, Run


@dataclass(frozen=True)
class LogFormats:
    text: tuple[Any, ...]
    json: tuple[Any, ...]


_STARTS_AS_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')


@dataclass(frozen=True)
class LogContents:
    format: str
    #: All of the file's runs, or only the last.
    runs: list[Run]
    count: int


def read_log(path: Path, label: str, formats: LogFormats, keep_all: bool = False) -> LogContents:
    try:
        source = LogFile(path)
        recorder = Recorder(keep_all)
        name = _read(source, recorder, formats)
        recorder.place_memory()
    except OSError as error:
        raise unreadable(label, error) from None
    except UserError as error:
        raise UserError(f"{label}: {str(error).removeprefix(': ')}") from None
    if not recorder.runs:
        refuse_git_leftovers(source.head, label)
        names = "; ".join(module.NAME for module in (*formats.text, *formats.json, plain))
        raise UserError(
            f"{label}: holds no step or result in a known format. The formats are: {names}"
        )
    if source.is_cut:
        recorder.fault("the gzip file", "is cut off or damaged")
    return LogContents(name, recorder.runs, recorder.count)


def _read(source: LogFile, recorder: Recorder, formats: LogFormats) -> str:
    if header := plain.find_header(source):
        refuse_git_leftovers(source.head, "")
        plain.read_csv(source, header, recorder)
        return "plain CSV"
    failure = None
    if _STARTS_AS_JSON.match(source.head):
        try:
            name = _read_json(source, recorder, formats)
            if recorder.runs:
                return name
        except UserError as error:
            if recorder.runs:
                raise
            failure = error  # unless it is a log that begins by printing its config
    name = _read_log(source, recorder, formats)
    if failure and not recorder.runs:
        refuse_git_leftovers(source.head, "")
        raise failure
    return name


def _read_log(source: LogFile, recorder: Recorder, formats: LogFormats) -> str:
    """Every reader sees the lines until one finds a step. The file is then that one's."""
    readers = {module: module.Reader(recorder) for module in formats.text}
    has_cue = re.compile("|".join(module.CUE for module in readers)).search
    for line in source.lines():
        if has_cue(line):
            plain_line = without_colours(line)
            for module, reader in readers.items():
                reader.read(plain_line)
                if recorder.runs and len(readers) > 1:
                    readers, has_cue = {module: reader}, re.compile(module.CUE).search
                    break
    return str(next(iter(readers)).NAME)


def _read_json(source: LogFile, recorder: Recorder, formats: LogFormats) -> str:
    lines = enumerate(source.lines(LARGEST_DOCUMENT), 1)
    if not _is_object(next(line for _, line in lines if line.strip())):
        document = load_json(source.text(), "")
        names = [
            _read_object(entry, recorder, formats)
            for entry in (document if isinstance(document, list) else [document])
        ]
        return max(names, default="")
    name = ""
    for number, line in enumerate(source.lines(LARGEST_DOCUMENT), 1):
        if not line.strip():
            continue
        if line.endswith("\n") or _is_object(line):
            try:
                if line.startswith("<<<<<<<"):
                    raise UserError(CONFLICT)
                name = _read_object(load_json(line, ""), recorder, formats) or name
            except UserError as error:
                raise UserError(f"line {number}: {str(error).removeprefix(': ')}") from None
        elif (
            recorder.runs and recorder.run.figures
        ):  # a killed job may leave half a step, but this was a whole run
            recorder.fault("the last result", f"is cut off, at line {number}")
    return name


def _is_object(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def _read_object(document: object, recorder: Recorder, formats: LogFormats) -> str:
    if not isinstance(document, dict):
        return ""
    if plain.read_row(document, recorder):
        return "plain JSON Lines"
    return next(
        (str(module.NAME) for module in formats.json if module.read(document, recorder)), ""
    )
