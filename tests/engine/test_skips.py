"""Which failures skip a case, and how skips are kept from hiding lost coverage."""

import pytest
from harness import B200

SKIP_WHEN_OFFLINE = """
[[recipes.perf.skip]]
error = "OSError"
message = "off.ine"
reason = "needs the hub"
"""
RAISE_OFFLINE = "raise ValueError('no config') from ConnectionError('offline')"


def test_only_an_error_of_the_listed_type_and_message_skips(project):
    project.recipes(SKIP_WHEN_OFFLINE)

    offline = project.start_b200_with(RAISE_OFFLINE).update()
    assert offline.code == 0
    assert offline.result("golden", "skipped")["message"] == "needs the hub"

    other_message = project.start_b200_with("raise OSError('disk full')").gate()
    assert other_message.cases("golden", "error") == {B200}

    other_type = project.start_b200_with("raise ValueError('offline')").gate()
    assert other_type.cases("golden", "error") == {B200}


@pytest.mark.parametrize("failure", [RAISE_OFFLINE, "import pytest; pytest.skip('no GPU')"])
def test_a_case_with_a_golden_may_be_skipped_only_by_name(project, failure):
    project.recipes(SKIP_WHEN_OFFLINE).update()

    project.start_b200_with(failure)
    project.update().assert_exit(1, "has a golden but was skipped")

    project.recipes(SKIP_WHEN_OFFLINE, 'cases = "*b200*"').start_b200_with(failure)
    assert project.update().code == 0
    assert len(project.goldens()) == 3


def test_a_skip_mark_on_a_case_with_a_golden_fails_too(project):
    project.recipes().update()
    conftest = """
        import pytest

        def pytest_collection_modifyitems(items):
            items[0].add_marker(pytest.mark.skip)
    """
    project.write("conftest.py", conftest)

    project.gate().assert_exit(1, "has a golden but was skipped")


def test_a_suite_in_which_every_case_is_skipped_fails(project):
    source = """
        import pytest

        def a_8gpu_h100_config():
            pytest.skip("no GPU")
    """
    run = project.recipes(source=source).gate()

    assert run.code == 1
    assert run.problems() == ["all-skipped"]
    last_line = run.out.splitlines()[-1]
    assert "1 problem" in last_line


@pytest.mark.parametrize(
    "failure",
    [
        "raise SystemExit(0)",
        "import pytest; pytest.exit('bye', 0)",
        "import pytest; pytest.xfail('later')",
        "class Unprintable(Exception): __str__ = None\nraise Unprintable",
    ],
)
def test_whatever_a_builder_raises_is_an_error_of_that_case_only(project, failure):
    run = project.recipes().start_b200_with(failure).update()

    run.assert_exit(1, f"in {B200}")
    assert run.cases("golden", "error") == {B200}
    assert len(run.cases("golden", "updated")) == 2
