import json

import pytest
from harness import RECIPES, TINY


def run_shard(project, keyword, *arguments, **variables):
    """Run the checks that `-k keyword` selects, and return the name of their report."""
    report = f"{keyword}.json"
    project.gate("-k", keyword, f"--perfparity-report={report}", *arguments, **variables)
    return report


def test_shards_merge_into_the_whole_run(project, cli):
    project.recipes().update()
    project.commit()
    project.update(LR="0.5")
    changes = {"TP": "8", "LR": "0.5"}
    tiny = run_shard(project, "tiny", "--perfparity-base=HEAD", **changes)
    big = run_shard(project, "big", "--perfparity-base=HEAD", **changes)

    cli("report", tiny, big, "-o", "merged.json", "-o", "merged.md").assert_exit(1)

    whole = project.gate("--perfparity-base=HEAD", "--perfparity-report=whole.md", **changes)
    assert json.loads(project.read("merged.json")) == whole.report
    assert project.read("merged.md") == project.read("whole.md")


def test_a_report_marked_incomplete_does_not_pass(project, cli):
    report = project.recipes().update().report
    report["complete"] = False
    project.write("edited.json", json.dumps(report))
    cli("report", "edited.json").assert_exit(1, "edited.json says that it is not complete")


def test_shards_must_cover_the_same_checks_of_the_same_commit(project, cli):
    project.recipes().update()
    project.commit()
    tiny = run_shard(project, "tiny")
    cli("report", tiny, tiny).assert_exit(1, "1 of 3 checks")

    big = run_shard(project, "big")
    cli("report", tiny, big).assert_exit(0)

    project.recipes(source=f"{RECIPES}big_1gpu_h100_config = {TINY}")
    big_with_another_recipe = run_shard(project, "big", "--update-golden")
    cli("report", tiny, big_with_another_recipe).assert_exit(1, "different checks")

    project.recipes().commit()
    big_at_another_commit = run_shard(project, "big")
    cli("report", tiny, big_at_another_commit).assert_exit(1, "different commits")


def test_a_passing_rerun_does_not_hide_a_failure(project, cli):
    project.recipes().update()
    failing = run_shard(project, "big", TP="8")
    passing = run_shard(project, "golden")
    cli("report", failing, passing).assert_exit(1)


def test_a_waiver_that_is_stale_across_shards_fails_their_merge(project, cli):
    settings = """
        legacy = "hooks:legacy"
        waive = [{ check = "legacy", path = "lr", reason = "old" }]
    """
    project.recipes(settings, hooks="def legacy(case): return case.build()").update()
    tiny = run_shard(project, "tiny")
    big = run_shard(project, "big")
    cli("report", tiny, big).assert_exit(1, "covers nothing")


def test_a_report_with_only_the_documented_keys_is_rendered(project, cli):
    result = {
        "suite": "s",
        "case": "c",
        "check": "golden",
        "status": "passed",
        "message": "",
        "differences": [],
    }
    report = {
        "format": 1,
        "complete": True,
        "results": [result],
        "golden_changes": [{"suite": "s", "path": "lr", "cases": ["c"]}],
        "key_of_a_later_release": 1,
    }
    project.write("report.json", json.dumps(report))
    cli("report", "report.json", "-o", "report.html").assert_exit(0)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not valid JSON"),
        ("[]", "not a perfparity report"),
        ('{"format": 2, "results": []}', "upgrade"),
        ('{"format": 1, "results": [{"suite": 1}]}', "damaged"),
    ],
)
def test_a_bad_report_is_bad_input(project, cli, content, message):
    project.write("bad.json", content)
    cli("report", "bad.json").assert_exit(2, "bad.json", message)
