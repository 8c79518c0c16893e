"""A builder that calls git at an old revision gets the answers of that revision."""

import pytest

LEGACY_REF = "--perfparity-legacy-ref=HEAD~1"

SETTINGS = """
pythonpath = ["."]

[recipes.perf]
modules = ["recipes"]
"""

RECIPE = """
import subprocess

def git(*arguments):
    return subprocess.check_output(["git", *arguments], text=True).strip()

COMMIT = git("rev-parse", "HEAD")

def a_config():
    return {
        "commit": COMMIT,
        "version": git("describe", "--tags", "--abbrev=0"),
        "branch": git("branch", "--show-current"),
        "top": git("rev-parse", "--show-toplevel"),
        "origin": git("config", "remote.origin.url"),
        "changed": git("diff-index", "--name-only", "HEAD"),
        "submodule": git("-C", "vendor", "rev-parse", "--show-toplevel"),
    }
"""


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def legacy_values(run):
    differences = run.result("legacy")["differences"]
    return {difference["path"]: difference["expected"] for difference in differences}


@pytest.mark.parametrize("in_a_git_hook", [False, True])
def test_only_the_commit_and_its_tag_differ(project, in_a_git_hook):
    project.write("recipes.py", RECIPE)
    project.commit("vendor")
    project.settings(SETTINGS).commit()
    project.git("remote", "add", "origin", "../origin.git")
    project.git("tag", "-m", "first", "v1")
    old_commit = project.git("rev-parse", "HEAD").strip()
    project.commit()
    project.git("tag", "v2")
    variables = {}
    if in_a_git_hook:
        variables["GIT_DIR"] = str(project.root / ".git")

    run = project.update(LEGACY_REF, **variables)

    assert legacy_values(run) == {"commit": old_commit, "version": "v1"}


def test_what_a_builder_does_with_git_stays_in_the_checkout(project):
    source = """
        import subprocess

        def a_config():
            subprocess.run("git tag moved && git rm -q perfparity.toml", shell=True, check=True)
            return {"tp": 1}
    """
    project.write("recipes.py", source)
    project.settings(SETTINGS).commit()
    project.write("recipes.py", "def a_config(): return {'tp': 1}")
    project.commit()
    before = files_of(project.root / ".git")

    project.update(LEGACY_REF).assert_exit(0)

    assert files_of(project.root / ".git") == before


def test_history_ends_where_it_does_in_a_shallow_clone(project, monkeypatch):
    source = """
        import subprocess

        def a_config():
            count = subprocess.check_output(["git", "rev-list", "--count", "HEAD"])
            return {"commits": int(count)}
    """
    project.write("recipes.py", source)
    project.settings(SETTINGS)
    for _ in range(3):
        project.commit()
    project.git("clone", "--depth=2", project.root.as_uri(), "shallow")
    project.git("worktree", "add", "--detach", "../linked", folder="shallow")
    monkeypatch.chdir("linked")

    assert legacy_values(project.update(LEGACY_REF)) == {"commits": 1}
