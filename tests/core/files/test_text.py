import pytest
from harness import RECIPES, SUITE

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.text import reject_git_leftovers

CALCULATOR = """
def flops(case):
    return case.model["size"] * case.seq_len * case.step_time
"""
FLOPS_AND_RUNS_SUITES = """
[flops.f]
configs = "*.yaml"
new = "recipes:flops"

[runs.r]
files = "*.csv"
"""
FLOP_CONFIG = """
model: config.json
workloads:
  w: {batch: 1, seq_len: 4_096, step_time: 1e-2, gpu: H100, precision: BF16}
"""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_every_kind_of_file_may_have_a_bom_and_crlf(project, encoding):
    project.write("recipes.py", RECIPES + CALCULATOR)
    project.settings(SUITE, FLOPS_AND_RUNS_SUITES)
    project.write("m.yaml", FLOP_CONFIG)
    project.write("config.json", '{\n"size": 3\n}')
    project.write("job.csv", "step,step_time\n1,2\n")
    project.update()
    before = project.gate()

    for path in project.root.rglob("*"):
        if path.suffix in (".toml", ".yaml", ".json", ".csv"):
            with_crlf = path.read_text().replace("\n", "\r\n")
            path.write_bytes(with_crlf.encode(encoding))

    after = project.gate()
    after.assert_exit(0)
    assert after.report == before.report


@pytest.mark.parametrize(("label", "start"), [("job.log", "job.log: line 2: "), ("", "line 2: ")])
def test_a_merge_conflict_is_reported_with_the_label_if_there_is_one(label, start):
    with pytest.raises(UserError, match=f"^{start}contains merge-conflict markers"):
        reject_git_leftovers("step,loss\n<<<<<<< HEAD\n", label)
