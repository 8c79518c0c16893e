import json

import pytest
from harness import RECIPES

WAIVER = 'legacy = "hooks:legacy"\nwaive = [{ check = "legacy", path = "lr", reason = "old" }]'


def shard(project, name, *arguments, **variables):
    project.gate("-k", name, f"--perfparity-report={name}.json", *arguments, **variables)
    return f"{name}.json"


def test_shards_merge_into_the_whole_run(project, cli):
    project.recipes().update()
    project.commit()
    project.update(LR="0.5")
    shards = [
        shard(project, name, "--perfparity-base=HEAD", TP="8", LR="0.5") for name in ("tiny", "big")
    ]
    assert cli("report", *shards, "-o", "all.json", "-o", "all.md").code == 1
    whole = project.gate("--perfparity-base=HEAD", "--perfparity-report=whole.md", TP="8", LR="0.5")
    assert json.loads(project.read("all.json")) == whole.report
    assert project.read("all.md") == project.read("whole.md")


def test_a_report_that_calls_itself_incomplete_does_not_pass(project, cli):
    project.write(
        "edited.json", json.dumps(project.recipes().update().report | {"complete": False})
    )
    cli("report", "edited.json").assert_exit(1, "edited.json says that it is not complete")


def test_gaps_mixed_commits_and_other_plans_fail(project, cli):
    project.recipes().update()
    project.commit()
    tiny = shard(project, "tiny")
    cli("report", tiny, tiny).assert_exit(1, "1 of 3 checks")
    assert cli("report", tiny, shard(project, "big")).code == 0
    project.recipes(source=RECIPES + "big_1gpu_h100_config = tiny_8gpu_h100_config")
    cli("report", tiny, shard(project, "big", "--update-golden")).assert_exit(1, "different checks")
    project.recipes().commit()
    cli("report", tiny, shard(project, "big")).assert_exit(1, "different commits")


def test_a_passing_rerun_does_not_hide_a_failure(project, cli):
    project.recipes().update()
    assert cli("report", shard(project, "big", TP="8"), shard(project, "golden")).code == 1


def test_a_waiver_that_is_stale_across_shards_fails_their_merge(project, cli):
    project.recipes(WAIVER, hooks="def legacy(case): return case.build()").update()
    cli("report", shard(project, "tiny"), shard(project, "big")).assert_exit(1, "covers nothing")


def test_a_report_with_the_documented_keys_alone_is_drawn(project, cli):
    result = {
        "suite": "s",
        "case": "c",
        "check": "golden",
        "status": "passed",
        "message": "",
        "differences": [],
    }
    changes = [{"suite": "s", "path": "lr", "cases": ["c"]}]
    project.write(
        "r.json",
        json.dumps(
            {
                "format": 1,
                "complete": True,
                "results": [result],
                "golden_changes": changes,
                "later": 1,
            }
        ),
    )
    assert cli("report", "r.json", "-o", "r.html").code == 0


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "not valid JSON"),
        ("[]", "not a perfparity report"),
        ('{"format": 2, "results": []}', "upgrade"),
        ('{"format": 1, "results": [{"suite": 1}]}', "damaged"),
    ],
)
def test_a_bad_report_is_one_line(project, cli, content, words):
    project.write("r.json", content)
    cli("report", "r.json").assert_exit(2, "r.json", words)
