import shutil

from harness import REPOSITORY


def test_the_example_passes_with_its_committed_goldens(project):
    for folder in ("examples", "golden"):
        shutil.copytree(REPOSITORY / folder, project.root / folder)
    shutil.copy(REPOSITORY / "pyproject.toml", project.root)
    run = project.gate("--perfparity-only")
    assert (run.code, run.report["complete"]) == (0, True), run
    assert len(run.cases("legacy", "passed")) >= 25 and run.cases("legacy", "skipped")
