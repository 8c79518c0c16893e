"""Reads FLOP configs, the YAML files that hold one model and its workloads."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.table import Table
from pytest_perfparity.core.files.text import read_text
from pytest_perfparity.training.workload import WORKLOAD_KEYS, Workload, read_model, read_workload


@dataclass(frozen=True)
class WorkloadEntry:
    """One named workload of a FLOP config."""

    name: str
    workload: Workload
    #: The line of the file on which the workload starts, counted from 1.
    line: int


def read_config(path: Path, label: str) -> tuple[list[WorkloadEntry], list[str]]:
    """Return the valid workloads of a FLOP config, and an error message for each invalid one.

    `label` is the name of the file in those messages.
    """
    try:
        model, workloads = _read_model_and_workloads(path, label)
    except UserError as error:
        return [], [str(error)]

    text = read_text(path, label)
    entries = []
    errors = []
    for key, content in workloads.content.items():
        name = str(key)
        try:
            if type(key) not in (str, int):
                raise workloads.error(
                    name, "YAML does not read this name as text; put it in quotes"
                )
            table = Table(content, label, f"workloads.{name}")
            table.allow(*WORKLOAD_KEYS)
            workload = read_workload(table, model)
        except UserError as error:
            errors.append(str(error))
        else:
            entries.append(WorkloadEntry(name, workload, _line_of(name, text)))
    return entries, errors


def _read_model_and_workloads(path: Path, label: str) -> tuple[dict[str, Any], Table]:
    # Imported here because it loads PyYAML, which is slow.
    from pytest_perfparity.core.files.documents import read_document

    table = Table(read_document(path, label), label)
    table.allow("model", "workloads")
    model = read_model(table, path.parent)
    workloads = table.table("workloads")
    if not workloads.content:
        raise table.error(
            "workloads", "is empty; add a workload, such as plain: { batch: 128, seq_len: 4096 }"
        )
    return model, workloads


def _line_of(workload_name: str, text: str) -> int:
    """Return the line on which a workload's key stands, or 1 if it is not found."""
    indented_key = re.compile(rf"""^ +["']?{re.escape(workload_name)}["']? *:""", re.MULTILINE)
    start_of_workloads = max(text.find("workloads"), 0)
    match = indented_key.search(text, start_of_workloads)
    if match is None:
        return 1
    return text.count("\n", 0, match.start()) + 1
