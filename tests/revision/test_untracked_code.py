"""Code that git does not have at the revision is never replaced by an installed copy."""

import pytest

LEGACY_REF = "--perfparity-legacy-ref=HEAD"

SUITE = """
[recipes.perf]
modules = ["recipes"]
"""

RECIPE = """
def a_config():
    return {"tp": TP}
"""

ADD_VENDOR_TO_PATH = """
import os, sys
sys.path.insert(0, os.path.join(os.path.dirname(__file__), "vendor"))
"""


@pytest.fixture
def install(tmp_path_factory, monkeypatch):
    """Return a function that writes a file into a site-packages outside the repository."""
    site_packages = tmp_path_factory.mktemp("env") / "site-packages"
    site_packages.mkdir()
    monkeypatch.syspath_prepend(site_packages)

    def write(name, source="TP = 4"):
        file = site_packages / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(source)

    return write


def commit_recipe(project, imports, *settings):
    project.write("recipes.py", imports + RECIPE)
    project.settings(*settings, SUITE).commit()


@pytest.mark.parametrize(
    ("folder", "file", "module"),
    [
        pytest.param("generated", "sizes/__init__.py", "sizes", id="package"),
        pytest.param(".", "sizes.py", "sizes", id="in a tracked folder"),
        pytest.param("vendor", "acme/core/__init__.py", "acme.core", id="namespace package"),
    ],
)
def test_untracked_code_with_an_installed_copy_is_an_error(project, install, folder, file, module):
    commit_recipe(project, f"from {module} import TP", f'pythonpath = [".", "{folder}"]')
    untracked = project.write(f"{folder}/{file}", "TP = 4").relative_to(project.root)
    install(file)

    run = project.update(LEGACY_REF)

    run.assert_exit(1, f"git has no {untracked} there, so {module} would load from an installed")


def test_a_nested_repository_that_the_code_puts_on_the_path_is_noticed(project, install):
    imports = ADD_VENDOR_TO_PATH + "from sizes import TP"
    commit_recipe(project, imports, 'pythonpath = ["."]')
    project.write("vendor/sizes.py", "TP = 4")
    project.commit("vendor")
    install("sizes.py")

    project.update(LEGACY_REF).assert_exit(1, "git has no vendor/sizes.py there")


def test_code_that_setup_generates_is_compared(project, install):
    hooks = """
        from pathlib import Path

        def generate():
            Path("generated").mkdir(exist_ok=True)
            Path("generated/sizes.py").write_text("TP = 2")
            import importlib; importlib.invalidate_caches()
    """
    project.write("hooks.py", hooks)
    settings = ('pythonpath = [".", "generated"]', 'setup = "hooks:generate"')
    commit_recipe(project, "from sizes import TP", *settings)
    project.write("generated/sizes.py", "")
    project.edit("hooks.py", "TP = 2", "TP = 4")
    install("sizes.py")

    result = project.update(LEGACY_REF).result("legacy")

    assert result["differences"] == [{"path": "tp", "expected": 2, "actual": 4}]


def test_a_dependency_is_not_mistaken_for_a_folder_of_the_same_name(project, install):
    imports = "import acme.other\nfrom sizes.table import TP"
    commit_recipe(project, imports, 'pythonpath = [".", "vendor"]')
    project.write("sizes/table.py", "TP = 2")  # Without __init__.py, it hides nothing.
    project.write("vendor/acme/core.py", "")
    install("sizes/__init__.py")
    install("sizes/table.py")
    install("acme/other.py")

    assert project.update(LEGACY_REF).result("legacy")["status"] == "passed"
