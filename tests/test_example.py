import runpy

import pytest
from harness import REPOSITORY

REPLAY = runpy.run_path(str(REPOSITORY / "examples/incidents/replay.py"))
INCIDENTS = REPLAY["incidents"]()


def test_the_example_passes_with_its_committed_goldens(project):
    REPLAY["copy_example"](project.root)
    run = project.gate("--perfparity-only")
    assert (run.code, run.report["complete"]) == (0, True), run
    assert len(run.cases("legacy", "passed")) >= 25 and run.cases("legacy", "skipped")


@pytest.mark.parametrize("incident", INCIDENTS.values(), ids=INCIDENTS)
def test_an_incident_stays_red_after_an_update(project, incident):
    REPLAY["copy_example"](project.root)
    REPLAY["apply"](incident, project.root)
    project.update("--perfparity-only")
    run = project.gate("--perfparity-only")
    failed = {
        result["check"] for result in run.results() if result["status"] in ("mismatched", "error")
    }
    assert run.code in (1, 2) and failed | set(run.problems()) >= set(incident["caught_by"]), run
    assert incident["report_says"] in run.out, run
