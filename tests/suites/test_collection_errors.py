"""One run lists every missing module, and one cause is one problem."""

import pickle

from harness import REPOSITORY

from pytest_perfparity.suites.settings_file import load_settings

SUITE = """
pythonpath = ["."]

[recipes.perf]
modules = ["acme"]
"""


def test_one_run_lists_every_missing_module_and_its_line_fixes_them(project):
    package = """
        import acme.sizes
        import gpu_a
        LAYERS = acme.sizes.LAYERS
        try:
            import optional_extra
        except ImportError:
            optional_extra = None
        from gpu_b.kernels import fused
    """
    dense = """
        try:
            import gpu_c
        except ImportError as error:
            raise ImportError("please install it") from error
        def a_config(): return [1]
    """
    project.write("acme/__init__.py", package)
    project.write("acme/sizes.py", "LAYERS = 2")
    project.write("acme/dense.py", dense)
    project.write("hooks.py", "import gpu_d\ndef legacy(case): return [1]")
    project.settings(SUITE, 'legacy = "hooks:legacy"')

    run = project.update()

    run.assert_exit(2, "gpu_b, imported at acme/__init__.py:9")
    [problem] = run.report["problems"]
    assert problem["message"].startswith("4 modules are missing")
    line = problem["message"].splitlines()[-1].strip()
    assert line == 'pytest_perfparity.stub_modules("gpu_d", "gpu_a", "gpu_b", "gpu_c")'

    project.write("machine.py", f"import pytest_perfparity\ndef setup(): {line}")
    project.settings('setup = "machine:setup"', SUITE, 'legacy = "hooks:legacy"')
    project.update().assert_exit(0)


def test_the_search_leaves_nothing_behind_and_admits_when_it_is_cut_short(project):
    ordinary_test = """
        import importlib.util, sys

        def test_nothing_is_left():
            assert "acme" not in sys.modules
            assert importlib.util.find_spec("gpu_a") is None
    """
    project.write("acme.py", "import gpu_a, from_conftest\n1 / 0\nimport gpu_b")
    project.write("conftest.py", "import sys\nsys.modules['from_conftest'] = sys")
    project.write("test_clean.py", ordinary_test)

    run = project.settings(SUITE).gate("--continue-on-collection-errors")

    run.assert_exit(1, "at least 1 module is missing", 'stub_modules("gpu_a")', "1 passed")
    assert "this remains: acme.py:2: importing acme failed: ZeroDivisionError" in run.out


def test_settings_of_every_kind_can_be_sent_to_the_subprocess():
    settings = load_settings(REPOSITORY / "pyproject.toml")

    received = pickle.loads(pickle.dumps(settings))

    assert [suite.name for suite in received.suites] == [suite.name for suite in settings.suites]


def test_modules_that_fail_for_one_reason_are_one_problem(project):
    project.write("acme/__init__.py", "SIZES = {}")
    for number in range(10, 40):
        project.write(f"acme/m{number}.py", f"import acme\nacme.SIZES['model{number}']")
    project.write("acme/other.py", "1 / 0")
    project.settings(SUITE)

    run = project.gate()

    assert run.problems() == ["collection"] * 2
    run.assert_exit(
        2,
        "acme/m10.py:2: importing acme.m10 failed: KeyError: 'model10'",
        "likewise acme/m11.py:2, acme.m11, 'model11'",
        "and 19 more",
    )
    assert "acme/m39.py:2" in project.gate("-vv").out
