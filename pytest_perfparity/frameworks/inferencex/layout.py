"""Checks each server's parallel sizes, against each other and against the runner's nodes."""

from pytest_perfparity.frameworks.config import Config
from pytest_perfparity.frameworks.inferencex.rows import (
    gpus_of,
    is_set,
    rows_of,
    servers_of,
    size_of,
)
from pytest_perfparity.frameworks.inferencex.schema import whole_number
from pytest_perfparity.recipe_files.nodes import Node
from pytest_perfparity.training.job import Unknown
from pytest_perfparity.training.rules.findings import Finding, Findings, Remark

RUNNERS_FILE = "runners.yaml"


def check_layouts(entry: Config, runners: Node | None) -> Findings:
    """`runners` is the content of runners.yaml, if there is one."""
    servers = list(servers_of(entry))
    if not servers:
        raise Unknown("the entry has no row with a `tp`")
    for server in servers:
        yield from _check_sizes(server)

    runner = entry.get("runner")
    if runners is None or not isinstance(runner, str):
        message = f"checked only in part: no {RUNNERS_FILE} describes the runner's nodes"
        yield Remark(message, is_routine=True)
    else:
        yield from _check_label(runner, runners)
        yield from _check_nodes(entry, runners.at(("hardware", runner, "gpus-per-node")))


def _check_sizes(server: Config) -> Findings:
    for key in ("tp", "ep"):
        if size_of(server, key) < 1:
            yield Finding(server.path_of(key), f"is {size_of(server, key)}, and must be at least 1")
    tp = size_of(server, "tp")
    dcp = size_of(server, "dcp-size")
    if dcp > 0 and tp % dcp != 0:
        yield Finding(server.path_of("dcp-size"), f"TP = {tp} is not divisible by DCP = {dcp}")


def _check_label(runner: str, runners: Node) -> Findings:
    labels = runners.get("labels")
    if labels is None or not labels.is_mapping or runner in labels.value:
        return
    # InferenceX's manual asks for this, but the sweep accepts any label that GitHub knows.
    yield Remark(f"the runner {runner} is not a label in {RUNNERS_FILE}")


def _check_nodes(entry: Config, gpus_per_node: Node | None) -> Findings:
    node_size = whole_number(gpus_per_node.value) if gpus_per_node else None
    offloading_rows = [row for row in rows_of(entry) if row.get("kv-offloading") == "dram"]
    if not node_size:
        if offloading_rows:
            yield Finding("runner", f"offloading to DRAM needs its `hardware` in {RUNNERS_FILE}")
        message = f"checked only in part: {RUNNERS_FILE} has no `hardware` for the runner"
        yield Remark(message, is_routine=True)
        return

    for row in rows_of(entry):
        if is_set(row, "tp") and gpus_of(row) > node_size:
            message = f"TP x PP x PCP = {gpus_of(row)} GPUs do not fit a node of {node_size}"
            yield Finding(row.path_of("tp"), message)

    # A prefill worker gets its share of the node's DRAM, so the workers must tile the nodes.
    for row in offloading_rows:
        gpus = gpus_of(row.section("prefill"))
        if gpus > 0 and gpus % node_size != 0 and node_size % gpus != 0:
            message = f"TP x PP x PCP = {gpus} GPUs neither fill nor divide a node of {node_size}"
            yield Finding(row.path_of("prefill.tp"), message)
