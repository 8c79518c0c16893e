"""What a release stored, every later release opens whole."""

import json
import shutil
from pathlib import Path

import pytest

SAMPLES = sorted((Path(__file__).parent / "data").glob("format-*"))


def holds(whole, part):
    """A later release may add keys."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_stored_goldens_pass_and_an_update_leaves_them_alone(project, sample):
    shutil.copytree(sample, project.root, dirs_exist_ok=True)
    before = project.goldens()
    run = project.update(subprocess=True)
    assert (run.code, run.report["counts"]["updated"], project.goldens()) == (0, 0, before), run
    assert (
        len(run.results("golden", "passed")) + len(run.results("health", "passed"))
        == len(before)
        == 5
    )


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_a_stored_report_is_read_whole_and_drawn(project, cli, sample):
    assert (
        cli("report", sample / "report.json", "-o", "again.json", "-o", "r.md", "-o", "r.html").code
        == 1
    )
    assert holds(
        json.loads(project.read("again.json")), json.loads((sample / "report.json").read_text())
    )
    assert all("a finding" in project.read(name) for name in ("r.md", "r.html"))
