"""What a `describe` hook says about a run: all that its file does not."""

from dataclasses import dataclass
from pathlib import Path

from pytest_perfparity.core.case_names import Fields
from pytest_perfparity.core.files.table import Table
from pytest_perfparity.training.pools import Pool
from pytest_perfparity.training.workload import (
    WORKLOAD_KEYS,
    Workload,
    read_layout,
    read_model,
    read_workload,
)

KEYS = ("model", *WORKLOAD_KEYS, "steps", "workers", "prefill", "decode")


@dataclass(frozen=True)
class RunCase:
    """What the hook is given."""

    name: str
    fields: Fields
    path: Path | None


@dataclass(frozen=True)
class RunDescription:
    steps: int | None = None
    workload: Workload | None = None
    #: All GPUs as one pool, or the prefill and the decode pool.
    pools: tuple[Pool, ...] = ()
    step_time: float | None = None
    gpu: str | None = None
    precision: str | None = None


def read_description(table: Table, root: Path) -> RunDescription:
    table.allow(*KEYS)
    model = read_model(table, root) if "model" in table else {}
    has_batch = any(key in table for key in ("batch", "seq_len", "packs"))
    return RunDescription(
        steps=table.count("steps", None),
        workload=read_workload(table, model) if has_batch else None,
        pools=_read_pools(table),
        step_time=table.positive("step_time", None),
        gpu=table.text("gpu", None),
        precision=table.text("precision", None),
    )


def _read_pools(table: Table) -> tuple[Pool, ...]:
    split = [key for key in ("prefill", "decode") if key in table]
    if split and ("layout" in table or "workers" in table):
        raise table.error(
            split[0], "states its own layout and workers; leave out `layout` and `workers`"
        )
    pools = [_read_pool(table.table(key), 1) for key in split] or [
        _read_pool(table.table("layout"), table.count("workers", 1))
    ]
    if not any(pool.gpus for pool in pools):
        raise table.error((*split, "layout")[0], "has no worker; give it at least one")
    return tuple(pool for pool in pools if pool.gpus)  # no decode worker: one pool does both


def _read_pool(table: Table, workers: int) -> Pool:
    layout = read_layout(table, "workers", "dp_attention")
    return Pool.of(
        layout, table.count("workers", workers, least=0), table.flag("dp_attention", False)
    )
