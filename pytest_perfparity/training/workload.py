"""A model and what it is asked to do in one step, as FLOP configs and `describe` hooks state it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from pytest_perfparity.core.files.table import Table, is_count, is_text

WORKLOAD_KEYS = (
    *("batch", "micro_batch", "seq_len", "packs", "lora", "mtp"),
    *("layout", "step_time", "gpu", "precision", "extra"),
)


@dataclass(frozen=True)
class Layout:
    tp: int = 1
    pp: int = 1
    vpp: int = 1
    cp: int = 1
    dp: int = 1
    ep: int = 1

    @property
    def gpus(self) -> int:
        """Experts and virtual stages are spread over the same GPUs, and add none."""
        return self.tp * self.pp * self.cp * self.dp

    def sizes(self) -> dict[str, int]:
        """The dimensions that are split."""
        return {name: size for name in DIMENSIONS if (size := getattr(self, name)) > 1}

    def __str__(self) -> str:
        return " ".join(f"{name}={size}" for name, size in self.sizes().items()) or "one GPU"


DIMENSIONS = tuple(dimension.name for dimension in fields(Layout))


class Lora(dict[str, Any]):
    """The `lora` mapping of a workload, whose keys can be read as attributes too."""

    @property
    def rank(self) -> int:
        return int(self["rank"])

    @property
    def targets(self) -> list[str]:
        return list(self["targets"])


@dataclass(frozen=True)
class Workload:
    #: The keys of a Hugging Face config.
    model: dict[str, Any]
    #: Rows in the global batch, and the longest of them.
    batch: int
    seq_len: int
    micro_batch: int = 1
    #: Each row's document lengths.
    packs: list[list[int]] | None = None
    lora: Lora | None = None
    #: Multi-token prediction layers.
    mtp: int = 0
    layout: Layout = Layout()
    step_time: float | None = None
    gpu: str | None = None
    precision: str | None = None
    extra: dict[str, Any] = field(default_factory=dict)

    def documents(self) -> dict[int, int]:
        """How many documents of each length the batch holds."""
        if self.packs is None:
            return {self.seq_len: self.batch}
        counts: dict[int, int] = {}
        for row in self.packs:
            for length in row:
                counts[length] = counts.get(length, 0) + 1
        return counts

    @property
    def tokens(self) -> int:
        return sum(length * count for length, count in self.documents().items())


def read_model(table: Table, folder: Path) -> dict[str, Any]:
    """The `model` key: a Hugging Face config's keys, or its path from `folder`."""
    from pytest_perfparity.core.files.documents import read_document

    table.require("model", "the path of a Hugging Face config.json, or its keys")
    wanted = "the path of a config.json, or its keys"
    model = table.get(
        "model", lambda value: is_text(value) or isinstance(value, Mapping | Path), wanted
    )
    if isinstance(model, Mapping):
        return dict(model)
    path = folder / model / "config.json" if (folder / model).is_dir() else folder / model
    if not path.is_file():
        raise table.error(
            "model",
            f"there is no file {model}; give the path of a config.json, relative to this file",
        )
    return dict(
        table.checked("model", lambda: Table(read_document(path, str(model)), str(model))).content
    )


def read_workload(table: Table, model: dict[str, Any]) -> Workload:
    packs = table.get(
        "packs", _is_packs, "rows of document lengths, such as [[2048, 1024], [4096]]"
    )
    if packs is None:
        table.require("batch", "batch: 128 (or give `packs`)")
        table.require("seq_len", "seq_len: 4096")
        batch, seq_len = table.count("batch", 0), table.count("seq_len", 0)
    else:
        batch, seq_len = len(packs), max(map(sum, packs))
        for key, implied in (("batch", batch), ("seq_len", seq_len)):
            if table.count(key, implied) != implied:
                raise table.error(
                    key, f"disagrees with `packs`, which make it {implied}; leave it out"
                )
    layout, micro_batch = read_layout(table.table("layout")), table.count("micro_batch", 1)
    if batch % (layout.dp * micro_batch):
        divisor = f"dp = {layout.dp}" + (
            f" x micro_batch = {micro_batch}" if micro_batch > 1 else ""
        )
        cause = f"a global batch of {batch} does not divide by {divisor}; change one of them"
        raise table.error("batch" if packs is None else "packs", cause)
    return Workload(
        model=model,
        batch=batch,
        seq_len=seq_len,
        micro_batch=micro_batch,
        packs=packs and [list(row) for row in packs],
        lora=read_lora(table.table("lora")) if "lora" in table else None,
        mtp=table.count("mtp", 0, least=0),
        layout=layout,
        step_time=table.positive("step_time", None),
        gpu=table.text("gpu", "").lower() or None,
        precision=table.text("precision", "").lower() or None,
        extra=dict(table.table("extra").content),
    )


def read_layout(table: Table, *more_keys: str) -> Layout:
    table.allow(*DIMENSIONS, *more_keys)
    return Layout(**{name: table.count(name, 1) for name in DIMENSIONS})


def read_lora(table: Table) -> Lora:
    table.allow("rank", "targets")
    table.require("rank", "rank: 16")
    table.require("targets", "targets: [q_proj, v_proj]")
    return Lora(rank=table.count("rank", 0), targets=list(table.one_or_more("targets")))


def _is_packs(value: object) -> bool:
    def is_filled(items: object) -> bool:
        return isinstance(items, list | tuple) and len(items) > 0

    return is_filled(value) and all(is_filled(row) and all(map(is_count, row)) for row in value)  # type: ignore[attr-defined]
