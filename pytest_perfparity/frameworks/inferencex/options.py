"""The combinations of keys that InferenceX refuses."""

from pytest_perfparity.core.config_paths import ROOT, format_path
from pytest_perfparity.frameworks.config import Config
from pytest_perfparity.frameworks.inferencex.rows import (
    AGENTIC,
    FIXED_LENGTH,
    WORKERS,
    is_set,
    items_of,
    rows_of,
)
from pytest_perfparity.frameworks.inferencex.schema import (
    is_true,
    mismatches,
    shape_of,
    whole_number,
)
from pytest_perfparity.training.rules.findings import Finding, Findings

_TRANSFER = "kv-p2p-transfer"


def check_options(entry: Config) -> Findings:
    values = entry.get(ROOT, {})
    for mismatch in mismatches(values, shape_of(values)):
        # Loading has refused a missing key already, so here it is one that `ignore` removed.
        if not mismatch.is_missing_key:
            yield Finding(format_path(mismatch.path), mismatch.message)

    yield from _check_scenarios(entry)
    yield from _check_components(entry)
    for row in rows_of(entry):
        yield from _check_concurrency(row)
        yield from _check_hardware(row)
    for scenario in items_of(entry, AGENTIC):
        for row in items_of(scenario, "search-space"):
            yield from _check_agentic_servers(row)
            yield from _check_offloading(row, scenario)


def _check_scenarios(entry: Config) -> Findings:
    if entry.has("scenarios") and not entry.get(FIXED_LENGTH) and not entry.get(AGENTIC):
        yield Finding("scenarios", "holds neither fixed-seq-len nor agentic-coding")
    runner = entry.get("runner")
    if entry.get(AGENTIC) and isinstance(runner, str) and not runner.startswith("cluster:"):
        yield Finding("runner", "agentic-coding needs a runner of the form cluster:NAME")


def _check_components(entry: Config) -> Findings:
    is_multinode = bool(entry.get("multinode"))
    is_disaggregated = is_true(entry.get("disagg"))
    if is_disaggregated and not is_multinode:
        yield Finding("disagg", "needs multinode: true")

    rows = list(rows_of(entry))
    for row in rows:
        for key in ("router", _TRANSFER):
            if is_set(entry, key) and is_set(row, key):
                yield Finding(row.path_of(key), "is also set for the whole entry; keep one")
        if is_set(row, _TRANSFER) and not is_multinode:
            yield Finding(row.path_of(_TRANSFER), "needs multinode: true")

    every_row_has_transfer = bool(rows) and all(is_set(row, _TRANSFER) for row in rows)
    if is_disaggregated and not is_set(entry, _TRANSFER) and not every_row_has_transfer:
        yield Finding("disagg", f"needs {_TRANSFER}, for the whole entry or in every row")


def _check_concurrency(row: Config) -> Findings:
    listed = row.get("conc-list")
    has_range = is_set(row, "conc-start") and is_set(row, "conc-end")
    if has_range and listed:
        yield Finding(row.path_of("conc-list"), "excludes conc-start and conc-end")
    if not has_range and not listed:
        yield Finding(row.path_of("conc-list"), "a row needs this, or conc-start and conc-end")

    start = whole_number(row.get("conc-start"))
    end = whole_number(row.get("conc-end"))
    if start is not None and end is not None and not 0 < start <= end:
        message = f"is {start}, and must be at least 1 and at most conc-end = {end}"
        yield Finding(row.path_of("conc-start"), message)

    if isinstance(listed, list):
        for concurrency in map(whole_number, listed):
            if concurrency is not None and concurrency < 1:
                yield Finding(row.path_of("conc-list"), f"has {concurrency}, which is below 1")


def _check_hardware(row: Config) -> Findings:
    paths = [f"{worker}.hardware" for worker in WORKERS if row.get(f"{worker}.hardware")]
    if len(paths) == 1:
        yield Finding(row.path_of(paths[0]), "must be set for both prefill and decode, or neither")


def _check_agentic_servers(row: Config) -> Findings:
    workers = [worker for worker in WORKERS if is_set(row, worker)]
    if is_set(row, "tp"):
        if workers:
            yield Finding(row.path_of("tp"), "excludes prefill and decode")
        if not is_set(row, "kv-offloading"):
            yield Finding(row.path_of("kv-offloading"), "a single-node agentic row needs this")
    elif len(workers) < len(WORKERS):
        yield Finding(row.path_of("tp"), "a row needs this, or both prefill and decode")
    else:
        for key in ("pp", "dcp-size", "pcp-size"):
            if row.has(key):
                yield Finding(row.path_of(key), "belongs in prefill or decode")


def _check_offloading(row: Config, scenario: Config) -> Findings:
    if row.get("kv-offloading") != "dram":
        if is_set(row, "kv-offload-backend"):
            yield Finding(row.path_of("kv-offload-backend"), "needs kv-offloading: dram")
        return
    if not is_set(row, "kv-offload-backend"):
        yield Finding(row.path_of("kv-offloading"), "dram needs kv-offload-backend")
    if not is_set(scenario, "dram-utilization"):
        yield Finding(row.path_of("kv-offloading"), "dram needs dram-utilization in its scenario")
