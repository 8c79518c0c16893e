import pytest
from harness import B200

SKIP = 'skip = [{ error = "OSError", message = "off.ine", reason = "needs the hub"%s }]'
OFFLINE = "raise ValueError('no config') from ConnectionError('offline')"


def test_only_the_named_error_skips(project):
    run = project.recipes(SKIP % "").update(RUN=OFFLINE)
    assert (run.code, run.result("golden", "skipped")["message"]) == (0, "needs the hub")
    for other in ("raise OSError('disk full')", "raise ValueError('offline')"):
        assert project.gate(RUN=other).cases("golden", "error") == {B200}


@pytest.mark.parametrize("failure", [OFFLINE, "import pytest; pytest.skip('no GPU')"])
def test_a_case_with_a_golden_drops_out_only_by_name(project, failure):
    project.recipes(SKIP % "").update()
    project.update(RUN=failure).assert_exit(1, "has a golden but was skipped")
    assert project.recipes(SKIP % ', cases = "*b200*"').update(RUN=failure).code == 0
    assert len(project.goldens()) == 3


def test_a_skip_mark_loses_coverage_as_loudly(project):
    project.recipes().update()
    project.write(
        "conftest.py",
        "import pytest\ndef pytest_collection_modifyitems(items): items[0].add_marker(pytest.mark.skip)",
    )
    project.gate().assert_exit(1, "has a golden but was skipped")


def test_a_suite_that_is_all_skipped_fails(project):
    run = project.recipes(
        source="import pytest\ndef a_8gpu_h100_config(): pytest.skip('no GPU')"
    ).gate()
    assert (run.code, run.problems()) == (1, ["all-skipped"])
    assert "1 problem" in run.out.splitlines()[-1]


@pytest.mark.parametrize(
    "failure",
    [
        "raise SystemExit(0)",
        "import pytest; pytest.exit('bye', 0)",
        "import pytest; pytest.xfail('later')",
        "raise type('Mute', (Exception,), {'__str__': None})()",
    ],
)
def test_whatever_a_builder_raises_is_that_case_s_error_alone(project, failure):
    run = project.recipes().update(RUN=failure)
    run.assert_exit(1, f"in {B200}")
    assert (run.cases("golden", "error"), len(run.cases("golden", "updated"))) == ({B200}, 2)
