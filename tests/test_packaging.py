import subprocess
import sys
import tarfile
import zipfile

from harness import BIG, REPOSITORY


def test_the_sdist_and_the_wheel_hold_the_package_and_nothing_else(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "build", "-n", "-o", tmp_path, REPOSITORY],
        check=True,
        capture_output=True,
    )
    files = (
        path
        for path in (REPOSITORY / "pytest_perfparity").rglob("*")
        if path.is_file() and path.suffix != ".pyc"
    )
    package = {path.relative_to(REPOSITORY).as_posix() for path in files}
    with (
        zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel,
        tarfile.open(next(tmp_path.glob("*.tar.gz"))) as sdist,
    ):
        in_wheel, in_sdist = wheel.namelist(), {name.partition("/")[2] for name in sdist.getnames()}
    assert (
        {name for name in in_wheel if ".dist-info/" not in name}
        == package
        > {"pytest_perfparity/py.typed"}
    )
    assert in_sdist - {".gitignore"} == package | {
        "pyproject.toml",
        "README.md",
        "LICENSE",
        "PKG-INFO",
    }


def test_it_lives_beside_the_other_installed_plugins(project, monkeypatch):
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    monkeypatch.delenv("PYTEST_PLUGINS")
    project.recipes().write("test_own.py", "def test_own(snapshot): assert [1] == snapshot")
    assert project.update("--snapshot-update", subprocess=True).code == 0
    run = project.gate(
        "--numprocesses=2", "--cov=recipes", "--randomly-seed=7", subprocess=True, TP="8"
    )
    assert (run.cases("golden", "mismatched"), run.report["complete"]) == ({BIG}, True)
    assert "1 failed, 3 passed" in run.out and "recipes.py" in run.out
