"""What a release stored, every later release opens whole."""

import json
import shutil
from pathlib import Path

import pytest

SAMPLES = sorted((Path(__file__).parent / "data").glob("format-*"))
for_each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)


def assert_contains(actual, stored):
    """Assert that `actual` equals `stored`, except for keys that a later release has added."""
    if isinstance(stored, dict):
        for key, stored_value in stored.items():
            assert key in actual
            assert_contains(actual[key], stored_value)
    elif isinstance(stored, list):
        for actual_item, stored_item in zip(actual, stored, strict=True):
            assert_contains(actual_item, stored_item)
    else:
        assert actual == stored


@for_each_sample
def test_stored_goldens_pass_and_an_update_keeps_their_values(project, sample):
    shutil.copytree(sample, project.root, dirs_exist_ok=True)
    stored = project.goldens()

    run = project.gate(subprocess=True)
    assert run.code == 0, run
    passed = run.results("golden", "passed") + run.results("health", "passed")
    assert len(passed) == 5

    project.commit()
    run = project.update("--perfparity-base=HEAD", subprocess=True)
    assert run.code == 0, run
    assert run.report["golden_changes"] == []
    if sample == SAMPLES[-1]:
        assert project.goldens() == stored


@for_each_sample
def test_a_stored_report_is_read_whole_and_rendered(project, cli, sample):
    stored = sample / "report.json"

    run = cli("report", stored, "-o", "again.json", "-o", "report.md", "-o", "report.html")

    assert run.code == 1
    assert_contains(json.loads(project.read("again.json")), json.loads(stored.read_text()))
    assert "a finding" in project.read("report.md")
    assert "a finding" in project.read("report.html")
