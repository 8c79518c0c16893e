import pytest

SUITE = """
pythonpath = ["."]

[flops.f]
configs = "flops/*.yaml"
new = "hooks:new"
"""
HOOKS = """
def new(case):
    return case.batch * case.seq_len * case.model["size"]

def old(case):
    case.model["size"] += 1e-12
    return {"flops": float(case.batch * case.seq_len * case.model["size"])}
"""
FORMULA = 'return case.batch * case.seq_len * case.model["size"]'
GOLDEN = "golden/f/m/w.yaml"


def write_suite(project, *settings, workload="{batch: 4, seq_len: 8}", model="{size: 3}"):
    project.write("flops/m.yaml", f"model: {model}\nworkloads:\n  w: {workload}\n")
    project.write("hooks.py", HOOKS)
    project.settings(SUITE, *settings)


def test_a_workload_is_compared_with_its_golden_and_the_legacy_formula(project):
    write_suite(project, 'legacy = "hooks:old"')
    run = project.update()
    run.assert_exit(0)
    assert run.statuses("legacy") == {"m/w": "passed"}
    assert project.read(GOLDEN).endswith("flops: 96\n")

    project.edit("hooks.py", FORMULA, "return 120")
    run = project.gate()
    assert run.paths("golden") == {"flops"}
    assert run.paths("legacy") == {"flops"}
    assert "96 → 120 (+25.0%)" in run.out


def test_a_hook_sees_the_whole_workload(project):
    workload = """
        packs: [[4, 2], [5]]
        layout: {tp: 2, dp: 2, ep: 2}
        gpu: H100
        lora: {rank: 2, targets: [q]}
        extra: {a: 1}
    """
    hooks = """
        def new(case):
            assert case.batch == 2
            assert case.seq_len == 6
            assert case.layout.gpus == 4
            assert case.gpu == "h100"
            assert case.lora.rank == 2
            assert case.lora["rank"] == 2
            assert case.extra["a"] == 1
            return {"flops": 1, "note": "saw everything"}
    """
    write_suite(project, workload=workload, model="../models")
    project.write("models/config.json", '{"size": 3}')
    project.write("hooks.py", hooks)
    project.update().assert_exit(0)
    assert "saw everything" in project.read(GOLDEN)


@pytest.mark.parametrize(
    "returned", ["0", "-1", "float('nan')", "float('inf')", "None", "True", "'1'", "{'mfu': 1}"]
)
def test_flops_that_cannot_be_right_are_an_error(project, returned):
    write_suite(project)
    project.edit("hooks.py", FORMULA, f"return {returned}")
    project.update().assert_exit(1, "hooks:new returned")
    assert project.goldens() == {}


@pytest.mark.parametrize(
    ("workload", "words"),
    [
        ("{batch: 4, seqlen: 8}", ["workloads.w.seqlen", "'seq_len'"]),
        ("{batch: 0, seq_len: 8}", ["workloads.w.batch", "at least 1"]),
        ("{batch: 4}", ["workloads.w.seq_len", "missing"]),
        ("{batch: 6, seq_len: 8, layout: {dp: 4}}", ["workloads.w.batch", "dp = 4"]),
        ("{batch: 4, seq_len: 8, layout: {pd: 4}}", ["layout.pd"]),
        ("{packs: [[4], []]}", ["workloads.w.packs"]),
        ("{packs: [[4]], batch: 2}", ["disagrees with `packs`"]),
        ("{batch: 4, batch: 8, seq_len: 8}", ["duplicate key 'batch'"]),
    ],
)
def test_a_malformed_workload_is_refused_with_its_file_and_key(project, workload, words):
    write_suite(project, workload=workload)
    project.update().assert_exit(2, "flops/m.yaml", *words)


def test_a_missing_model_file_is_refused_by_name(project):
    write_suite(project, model="../nope.json")
    project.update().assert_exit(2, "flops/m.yaml", "model", "no file ../nope.json")


def test_cases_can_come_from_recipes(project):
    settings = """
        skip = [{ error = "OSError", reason = "offline" }]

        [flops.f]
        from_recipes = "perf"
        new = "hooks:new"
        describe = "hooks:describe"
    """
    hooks = """
        def describe(case):
            return {"model": {}, "batch": case.fields["gpus"], "seq_len": 10}

        def new(case):
            return case.batch * case.seq_len * case.config.model.tp
    """
    project.recipes(settings, hooks=hooks)
    project.start_b200_with("raise OSError")
    run = project.update()
    # The B200 recipe is skipped in both suites.
    assert run.report["counts"]["skipped"] == 2
    assert project.read("golden/f/big_64gpu_h100_config.yaml").endswith("flops: 2560\n")
