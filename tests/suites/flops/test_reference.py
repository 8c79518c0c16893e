from flop_calculator import TIMED, write_calculator
from models import QWEN3_30B


def test_a_mismatch_shows_the_terms_and_the_wrong_assumption(project):
    write_calculator(
        project, 'convention = "nemo-rl"', "reference_tolerance = 0", workloads={"timed": TIMED}
    )
    project.update().assert_exit(0)

    project.edit("hooks.py", 'top_k = model["num_experts_per_tok"]', "top_k = 1")
    message = project.gate().result("reference", "mismatched")["message"]
    assert "matches if num_experts_per_tok were 1" in message
    assert "routed experts" in message


def test_a_convention_can_be_a_table_of_switches(project):
    convention = 'convention = { base = "maxtext", router = false }'
    write_calculator(project, convention, workloads={"timed": TIMED})
    assert project.update().statuses("reference") == {"m/timed": "passed"}


def test_a_misspelt_switch_is_refused_with_a_suggestion(project):
    write_calculator(project, "convention = { casual = true }")
    project.gate().assert_exit(4, "'causal'")


def test_a_reference_that_can_count_no_model_is_a_problem(project):
    unknown_model = QWEN3_30B | {"model_type": "novel_net"}
    write_calculator(project, 'convention = "counted"', model=unknown_model)
    run = project.update()
    assert run.problems() == ["idle-check"]
    skipped = run.results("reference", "skipped")
    assert "novel_net" in skipped[0]["message"]
