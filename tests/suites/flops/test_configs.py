import pytest

SETTINGS = 'pythonpath = ["."]\n[flops.f]\nconfigs = "flops/*.yaml"\nnew = "hooks:new"\n'
HOOKS = """
import os
def new(case):
    return eval(os.environ.get("ANSWER", "case.batch * case.seq_len * case.model['size']"))
def old(case):
    case.model["size"] += 1e-12
    return {"flops": float(case.batch * case.seq_len * case.model["size"])}
"""


def flops_project(project, workload="{batch: 4, seq_len: 8}", model="{size: 3}", more=""):
    project.write("flops/m.yaml", f"model: {model}\nworkloads:\n  w: {workload}\n")
    project.write("hooks.py", HOOKS)
    return project.settings(SETTINGS, more)


def test_a_workload_is_held_against_its_golden_and_the_legacy_formula(project):
    run = flops_project(project, more='legacy = "hooks:old"').update()
    assert (run.code, run.statuses("legacy")) == (0, {"m/w": "passed"})
    assert project.read("golden/f/m/w.yaml").endswith("flops: 96\n")
    changed = project.gate(ANSWER="120")
    assert changed.paths("golden") == changed.paths("legacy") == {"flops"}
    assert "96 → 120 (+25.0%)" in changed.out


def test_a_hook_sees_the_whole_workload(project):
    project.write("models/config.json", '{"size": 3}')
    workload = "{packs: [[4, 2], [5]], layout: {tp: 2, dp: 2, ep: 2}, gpu: H100, lora: {rank: 2, targets: [q]}, extra: {a: 1}}"
    seen = "[case.batch, case.seq_len, case.layout.gpus, case.gpu, case.lora.rank, case.lora['rank'], case.extra['a']]"
    flops_project(project, workload, model="../models").update(
        ANSWER=f"{{'flops': 1, 'seen': str({seen})}}"
    )
    assert "[2, 6, 4, 'h100', 2, 2, 1]" in project.read("golden/f/m/w.yaml")


@pytest.mark.parametrize(
    "answer", ["0", "-1", "float('nan')", "float('inf')", "None", "True", "'1'", "{'mfu': 1}"]
)
def test_flops_that_cannot_be_right_are_an_error(project, answer):
    flops_project(project).update(ANSWER=answer).assert_exit(1, "hooks:new returned")
    assert project.goldens() == {}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"workload": "{batch: 4, seqlen: 8}"}, ("workloads.w.seqlen", "'seq_len'")),
        ({"workload": "{batch: 0, seq_len: 8}"}, ("workloads.w.batch", "at least 1")),
        ({"workload": "{batch: 4}"}, ("workloads.w.seq_len", "missing")),
        ({"workload": "{batch: 6, seq_len: 8, layout: {dp: 4}}"}, ("workloads.w.batch", "dp = 4")),
        ({"workload": "{batch: 4, seq_len: 8, layout: {pd: 4}}"}, ("layout.pd",)),
        ({"workload": "{packs: [[4], []]}"}, ("workloads.w.packs",)),
        ({"workload": "{packs: [[4]], batch: 2}"}, ("disagrees with `packs`",)),
        ({"workload": "{batch: 4, batch: 8, seq_len: 8}"}, ("duplicate key 'batch'",)),
        ({"model": "../nope.json"}, ("model", "no file ../nope.json")),
    ],
)
def test_a_malformed_config_is_refused_with_its_file_and_key(project, arguments, words):
    flops_project(project, **arguments).update().assert_exit(2, "flops/m.yaml", *words)


def test_cases_can_come_from_recipes(project):
    hooks = """
    def describe(case): return {"model": {}, "batch": case.fields["gpus"], "seq_len": 10}
    def new(case): return case.batch * case.seq_len * case.config.model.tp
    """
    skip = 'skip = [{ error = "OSError", reason = "offline" }]'
    project.recipes(
        skip,
        '[flops.f]\nfrom_recipes = "perf"\nnew = "hooks:new"\ndescribe = "hooks:describe"',
        hooks=hooks,
    )
    assert project.update(RUN="raise OSError").report["counts"]["skipped"] == 2
    assert project.read("golden/f/big_64gpu_h100_config.yaml").endswith("flops: 2560\n")
