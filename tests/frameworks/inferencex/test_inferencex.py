"""The entries of InferenceX's master files."""

import pytest
import yaml
from framework_rules import Judged, with_odd_values

from pytest_perfparity.core.config_paths import parse_path
from pytest_perfparity.frameworks.inferencex.framework import InferenceX

NAME = "dsr1-fp4-b200-sglang"
ENTRY = """\
  image: sglang:v1
  model: acme/R1
  model-prefix: dsr1
  runner: cluster:b200-lab
  precision: fp4
  framework: sglang
  multinode: false
  scenarios:
    fixed-seq-len:
    - isl: 1024
      osl: 1024
      search-space:
      - { tp: 4, conc-start: 4, conc-end: 64 }
      - { tp: 8, conc-start: 4, conc-end: 16 }
"""
SETTINGS = '[recipes.serving]\nframework = "inferencex"\nfiles = "configs/*-master.yaml"'
ROWS = 'scenarios["fixed-seq-len"][0]["search-space"]'
WORKER = {"num-worker": 1, "tp": 8, "ep": 1, "dp-attn": False}


def entry(row=None, scenario="fixed-seq-len", **values):
    tree = {**yaml.safe_load(ENTRY), **values}
    if row is not None:
        lengths = {"isl": 1, "osl": 1} if scenario == "fixed-seq-len" else {}
        tree["scenarios"] = {scenario: [{**lengths, "search-space": [{"conc-list": [4], **row}]}]}
    return tree


def master(project, text):
    project.write("configs/lab-master.yaml", text)
    return project.settings(SETTINGS)


def test_each_entry_is_a_case_and_a_new_row_is_one_difference(project):
    master(project, f"{NAME}:\n{ENTRY}{NAME}-mtp:\n{ENTRY.replace('tp: 4', 'tp: 2')}")
    run = project.update()
    assert run.code == 0
    assert run.cases("golden", "updated") == {NAME, f"{NAME}-mtp"}
    assert run.results("rule.batch_divides")[0]["message"].startswith("a server has no")
    assert len(run.results("rule.fits_memory", "skipped")) == 2

    new_row = "- { tp: 1, conc-list: [2] }\n      - { tp: 2,"
    project.edit("configs/lab-master.yaml", "- { tp: 2,", new_row)
    [difference] = project.gate().result("golden", "mismatched")["differences"]
    assert difference["path"] == f"{ROWS}[0]"
    assert difference["origin"] == "configs/lab-master.yaml:29"


def test_a_fault_belongs_to_its_entry_and_names_its_line(project):
    entries = {
        "good": ENTRY,
        "incomplete": ENTRY.replace("osl:", "ols:"),
        "repeats": f"{ENTRY}  precision: fp8\n",
        "large": ENTRY.replace("tp: 8", "tp: 16"),
        "scalar": "  3\n",
    }
    master(project, "".join(f"{name}:\n{text}" for name, text in entries.items()))
    project.write("configs/runners.yaml", "hardware: {'cluster:b200-lab': {gpus-per-node: 8}}")
    run = project.update()
    assert run.cases("golden", "error") == {"incomplete", "scalar"}
    assert "lab-master.yaml:26: the key `osl` is missing; is `ols` a misspelling" in run.out

    [repeated] = run.result("rule.no_ignored_keys", "mismatched")["differences"]
    assert (repeated["path"], repeated["origin"]) == ("precision", "configs/lab-master.yaml:36")
    [too_large] = run.result("rule.layout_fits_gpus", "mismatched")["differences"]
    assert too_large["message"] == "TP x PP x PCP = 16 GPUs do not fit a node of 8"


def test_the_job_has_only_what_all_rows_share():
    job = Judged(InferenceX, entry()).job
    assert (job.gpu, job.precision, job.model_name) == ("b200", "fp4", "acme/R1")
    assert (job.gpus, job.tp, job.batch) == (None, None, None)


@pytest.mark.parametrize(
    ("name", "paths"),
    [
        (NAME, []),
        (f"{NAME}-tp8", []),
        ("dsv4-fp4-b200-sglang", ["model-prefix"]),
        ("dsr1-fp8-b200-sglang", ["precision"]),
        ("dsr1-int4-b200-sglang", ["precision"]),
        ("dsr1-fp4-gb200-sglang", ["runner"]),
        (f"{NAME}-tp2", [f"{ROWS}[0].tp"]),
    ],
)
def test_the_name_is_compared_with_the_entry(name, paths):
    assert list(Judged(InferenceX, entry(), name).findings()) == paths


@pytest.mark.parametrize(
    ("tree", "key"),
    [
        (entry({"tp": 4, "dcp-size": 3}), "dcp-size"),
        (entry({"tp": 0}), "tp"),
        (entry({"tp": "four"}), "tp"),
        (entry({"tp": 4, "pp": "2"}), "pp"),
        (entry({"tp": 4, "dp_attn": True}), "dp_attn"),
        (entry({"tp": 4, "conc-start": 1, "conc-end": 2}), "conc-list"),
        (entry({"tp": 4, "conc-list": []}), "conc-list"),
        (entry({"tp": 4, "conc-list": None, "conc-start": 8, "conc-end": 2}), "conc-start"),
        (entry(disagg=True), "disagg"),
        (entry({"prefill": WORKER, "decode": WORKER}, multinode=True, disagg=True), "disagg"),
        (
            entry({"prefill": WORKER, "decode": {**WORKER, "hardware": "h200"}}, multinode=True),
            "hardware",
        ),
        (entry({"tp": 4}, "agentic-coding"), "kv-offloading"),
        (entry({"tp": 4, "kv-offloading": "dram"}, "agentic-coding"), "kv-offloading"),
        (entry({"tp": 4, "kv-offloading": "none"}, "agentic-coding", runner="b200"), "runner"),
        (entry({"prefill": WORKER, "decode": WORKER, "pp": 2}, "agentic-coding"), "pp"),
    ],
)
def test_what_inferencex_refuses(tree, key):
    [path] = Judged(InferenceX, tree).findings()
    assert parse_path(path)[-1] == key


def test_an_ignored_key_is_not_missing():
    tree = entry()
    del tree["image"]
    assert Judged(InferenceX, tree).status("options_agree") == "passed"


def test_odd_values_never_raise():
    tree = entry({"prefill": WORKER, "decode": WORKER}, "agentic-coding")
    verdicts = {bool(Judged(InferenceX, odd, NAME).findings()) for odd in with_odd_values(tree)}
    assert verdicts == {True, False}


def test_a_checkout_is_recognised(project):
    project.write("configs/other-master.yaml", "a: 1")
    assert InferenceX.suites_for_checkout(project.root) == {}
    master(project, f"{NAME}:\n{ENTRY}")
    suites = InferenceX.suites_for_checkout(project.root)
    assert suites == {"serving": {"files": "configs/*-master.yaml"}}
