"""Whatever a file holds, it is read and judged, or refused with a message."""

import gzip
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.frameworks.log_formats import LOG_FORMATS
from pytest_perfparity.logs.read import read_log
from pytest_perfparity.suites.runs.comparisons import COMPARISONS
from pytest_perfparity.suites.runs.health import find_health_faults
from pytest_perfparity.suites.runs.metrics import RunMetrics

NUMBER = st.sampled_from(
    [
        "0",
        "1",
        "2",
        "3.000",
        "-1.500",
        "nan",
        "inf",
        "1e999",
        "1e-320",
        "1e308",
        "1,234",
        "9" * 400,
        "",
        '"',
    ]
)
TEMPLATES = [
    " iteration {}/ 9 | elapsed time per iteration (ms): {} | lm loss: {} | number of skipped iterations: 0 |",
    "[Rank 0] (after {} iterations) memory (MB) | max allocated: {} | reserved: {} |",
    "step: {}  loss: {}  memory: 1.00GiB(1%)  tps: {}  mfu: 1.00%",
    "completed step: {}, seconds: {}, loss: {}",
    '{{"step": {}, "step_time": {}, "loss": {}}}',
    "{},{},{}",
]
LINES = st.sampled_from(TEMPLATES).flatmap(
    lambda template: st.lists(
        st.builds(template.format, NUMBER, NUMBER, NUMBER) | st.text(max_size=8), max_size=8
    )
)
LOGS = st.builds(
    lambda header, lines: "\n".join([*header, *lines]),
    st.sampled_from([[], ["step,step_time,loss"]]),
    LINES,
)
KEYS = [
    "step",
    "loss",
    "1",
    "2",
    "values",
    "lm loss",
    "iteration-time",
    "log_history",
    "train_runtime",
    "train/loss",
]
KEYS += [
    "total_token_throughput",
    "tput_per_gpu",
    "tp",
    "median_ttft_ms",
    "completed",
    "ray/node.0.gpu.0.mem_gb",
]
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers(-1, 3) | NUMBER,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4)
    ),
    max_leaves=12,
)
TEXTS = (LOGS | st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=3).map(json.dumps)).map(
    str.encode
)


@settings(max_examples=400)
@given(TEXTS | TEXTS.map(lambda data: gzip.compress(data, mtime=0)[:-9]) | st.binary())
def test_no_file_crashes_a_reader_or_a_check(tmp_path, content):
    (tmp_path / "job").write_bytes(content)
    try:
        [run] = read_log(tmp_path / "job", "job", LOG_FORMATS).runs
    except UserError as refusal:
        assert str(refusal).startswith("job: ")
        return
    assert list(run.steps) == sorted(set(run.steps))
    profile = RunMetrics.of(run)
    if not find_health_faults(run, profile, profile, None):
        assert RunMetrics.from_tree(profile.to_tree(), "baseline") == profile
        assert all(
            compare(profile, profile, 0.05).status != "mismatched"
            for compare in COMPARISONS.values()
        )
