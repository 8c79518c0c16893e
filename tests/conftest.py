import os
import pkgutil
import sys
from importlib import import_module

import hypothesis
import pytest
from harness import Project, Run

import pytest_perfparity
from pytest_perfparity.cli import main

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def _imported():
    # pytester forgets the modules that a run imports. Loaded here, they are not imported again for each run.
    for module in pkgutil.walk_packages(pytest_perfparity.__path__, "pytest_perfparity."):
        import_module(module.name)
    import_module("deepdiff")


@pytest.fixture
def project(pytester, monkeypatch, _imported):
    for name in [
        name for name in os.environ if name.startswith(("GITHUB_", "CI_", "PYTEST_XDIST"))
    ]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_PLUGINS", "pytest_perfparity.plugin")
    monkeypatch.setenv("COLUMNS", "160")
    # Bytecode is checked by size and whole seconds, so a quick edit could run stale.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    return Project(pytester)


@pytest.fixture
def cli(project, capsys):
    def run(*arguments):
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        return Run(code, "".join(capsys.readouterr()))

    return run
