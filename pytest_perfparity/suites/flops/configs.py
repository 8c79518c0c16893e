"""FLOP configs: YAML files that hold a model and its workloads."""

import re
from dataclasses import dataclass
from pathlib import Path

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.table import Table
from pytest_perfparity.core.files.text import read_text
from pytest_perfparity.training.workload import WORKLOAD_KEYS, Workload, read_model, read_workload


@dataclass(frozen=True)
class WorkloadEntry:
    name: str
    workload: Workload
    line: int


def read_config(path: Path, label: str) -> tuple[list[WorkloadEntry], list[str]]:
    """The workloads of a FLOP config, and an error for each that is malformed."""
    from pytest_perfparity.core.files.documents import read_document

    try:
        table = Table(read_document(path, label), label)
        table.allow("model", "workloads")
        model = read_model(table, path.parent)
        workloads = table.table("workloads")
        if not workloads.content:
            raise table.error(
                "workloads", "names none; add one, such as plain: { batch: 128, seq_len: 4096 }"
            )
    except UserError as error:
        return [], [str(error)]

    text = read_text(path, label)
    entries, errors = [], []
    for key, content in workloads.content.items():
        try:
            if type(key) not in (str, int):
                raise workloads.error(
                    str(key), "YAML does not read this name as text; put it in quotes"
                )
            workload = Table(content, label, f"workloads.{key}")
            workload.allow(*WORKLOAD_KEYS)
            entries.append(
                WorkloadEntry(str(key), read_workload(workload, model), _line_of(str(key), text))
            )
        except UserError as error:
            errors.append(str(error))
    return entries, errors


def _line_of(workload: str, text: str) -> int:
    pattern = re.compile(rf"""^ +["']?{re.escape(workload)}["']? *:""", re.MULTILINE)
    found = pattern.search(text, max(text.find("workloads"), 0))
    return text.count("\n", 0, found.start()) + 1 if found else 1
