import os
import signal
import subprocess
import sys
import time

import pytest
from harness import B200, BIG, RECIPES, TINY

REF = "--perfparity-legacy-ref=HEAD"
SUITE = '[recipes.perf]\nmodules = ["acme"]\n'
# What setuptools installs for `pip install -e` where a .pth file will not do.
EDITABLE_FINDER = """
import importlib.util, sys
class Finder:
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, {init!r}) if name == "acme" else None
sys.meta_path.append(Finder)
"""


def package(project, home="."):
    project.write(
        f"{home}/acme/__init__.py",
        "from acme.sizes import TP\ndef a_config(): return {'tp': TP, 'at': __file__}",
    )
    return project.write(f"{home}/acme/sizes.py", "TP = 2")


def assert_sees_the_change(run):
    assert run.result("legacy")["differences"] == [{"path": "tp", "expected": 2, "actual": 4}], run


def test_the_old_revision_is_the_legacy_side(project):
    project.recipes().commit()
    project.write(
        "recipes.py",
        RECIPES.replace("tp=2", "tp=16") + "def new_8gpu_h100_config(): return Config()",
    )
    expected = {
        TINY: "passed",
        BIG: "passed",
        B200: "mismatched",
        "new_8gpu_h100_config": "skipped",
    }
    assert project.update(REF).statuses("legacy") == expected
    count = "import os; open(os.environ['LOG'], 'a').write(str(os.path.exists('golden')))"
    assert (
        project.gate(REF, "-n2", RUN=count, LOG=str(project.root / "log")).statuses("legacy")
        == expected
    )
    assert project.read("log").count("False") == 1, "all workers share one build of the revision"


@pytest.mark.parametrize("install", ["pythonpath", "pth", "finder"])
def test_a_src_layout_however_it_is_found(project, install, tmp_path):
    sizes = package(project, "src")
    project.settings('pythonpath = ["src"]' * (install == "pythonpath"), SUITE).commit()
    sizes.write_text("TP = 4")
    startup = {
        "pythonpath": "",
        "pth": f"import sys; sys.path.append({str(project.root / 'src')!r})",
        "finder": EDITABLE_FINDER.format(init=str(sizes.with_name("__init__.py"))),
    }
    (tmp_path / "sitecustomize.py").write_text(startup[install])
    assert_sees_the_change(project.update(REF, subprocess=True, PYTHONPATH=str(tmp_path)))


def test_a_project_in_a_subfolder_that_has_moved_its_package(project, monkeypatch):
    package(project, "sub")
    project.commit()
    project.pytester.mkdir("sub/src")
    project.git("mv", "sub/acme", "sub/src")
    project.write("sub/src/acme/sizes.py", "TP = 4")
    project.write("sub/perfparity.toml", 'pythonpath = ["src"]\n' + SUITE + 'ignore = ["at"]')
    monkeypatch.chdir("sub")
    assert_sees_the_change(project.update(REF))


def test_a_submodule_is_taken_at_its_old_commit(project):
    sizes = package(project, "vendor")
    project.commit("vendor")
    project.write(".gitattributes", "* export-ignore")
    project.settings('pythonpath = ["vendor"]', SUITE).commit()
    sizes.write_text("TP = 4")
    project.commit("vendor")
    assert_sees_the_change(project.update(REF))


def test_an_installed_copy_is_not_compared_with_itself(project):
    package(project, "src")
    project.write("hooks.py", "import acme\ndef cases(): return {'a': acme.a_config}")
    project.settings(
        'pythonpath = [".", "env/site-packages"]\n[recipes.perf]\nbuilders = "hooks:cases"'
    ).commit()
    package(project, "env/site-packages")
    project.update(REF).assert_exit(1, "installed copy", "pip install -e")


def test_code_loaded_by_its_path_from_the_working_tree_is_an_error(project):
    sizes = package(project)
    project.write(
        "acme/__init__.py",
        f"import runpy\ndef a_config(): return [runpy.run_path({str(sizes)!r})['TP']]",
    )
    project.settings('pythonpath = ["."]', SUITE).commit()
    project.update(REF).assert_exit(1, "acme/sizes.py was loaded from the working tree")


def test_hooks_come_from_today_only_where_they_did_not_exist(project):
    project.recipes().commit()
    hooks = "def new(case): return {'config': case.build(), 'launcher': %d}"
    project.recipes('new = "tools.hooks:new"')
    project.write("tools/__init__.py", "")
    project.write("tools/hooks.py", hooks % 1)
    run = project.update(REF)
    assert run.code == 0 and "Hooks taken from today" in run.out, run
    project.commit()
    project.write("tools/hooks.py", hooks % 2)
    assert project.update(REF).paths("legacy") == {"launcher"}


def test_flop_suites_are_compared_too(project):
    project.write("flops/m.yaml", "model: {}\nworkloads: {w: {batch: 1, seq_len: 8}}")
    project.write("hooks.py", "def new(case): return 6 * case.seq_len")
    project.settings(
        'pythonpath = ["."]\n[flops.f]\nconfigs = "flops/*.yaml"\nnew = "hooks:new"'
    ).commit()
    project.write("hooks.py", "def new(case): return 4 * case.seq_len")
    assert project.update(REF).result("legacy")["differences"] == [
        {"path": "flops", "expected": 48, "actual": 32}
    ]


@pytest.mark.parametrize(
    ("old", "words"),
    [("import gone_module", "gone_module"), ("import os; os._exit(0)", "ended with")],
)
def test_a_revision_that_does_not_load_is_an_error_and_its_cases_are_not_new(project, old, words):
    project.recipes(source=old).commit()
    run = project.recipes().update(REF)
    assert set(run.statuses("legacy").values()) == {"error"} and words in run.out


def test_a_removed_recipe_and_a_comparison_of_nothing_are_problems(project):
    project.commit()
    assert project.recipes().update(REF).problems() == ["idle-check"]
    project.commit()
    assert project.recipes(source=RECIPES.replace("def tiny", "def _tiny")).update(
        REF
    ).problems() == ["dropped"]


def test_an_unknown_revision_gets_the_command_that_mends_it(project, monkeypatch):
    project.recipes().gate(REF).assert_exit(4, "needs a git checkout")
    project.commit()
    project.commit()
    project.gate("--perfparity-legacy-ref=origin/dev").assert_exit(4, "git fetch origin dev")
    project.git("clone", "--depth=1", project.root.as_uri(), "shallow")
    monkeypatch.chdir("shallow")
    project.gate("--perfparity-legacy-ref=HEAD~1").assert_exit(4, "git fetch --unshallow")


def test_nothing_is_left_behind_even_after_ctrl_c(project, tmp_path):
    project.recipes().commit()
    started, scratch = tmp_path / "started", tmp_path / "scratch"
    scratch.mkdir()
    before = set(project.root.rglob("*"))
    process = subprocess.Popen(
        [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", REF],
        env=os.environ
        | {
            "TMPDIR": str(scratch),
            "RUN": f"import time; open({str(started)!r}, 'w'); time.sleep(60)",
        },
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while process.poll() is None and not started.exists():
        time.sleep(0.02)
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 2
    assert (set(project.root.rglob("*")), list(scratch.iterdir())) == (before, [])


def test_data_files_are_the_revision_s_or_an_error(project):
    project.write("tp.txt", "2")
    project.commit()
    hooks = "import pathlib\ndef cases(): return {'a': lambda: {'tp': int((%s / 'tp.txt').read_text())}}"
    project.settings('pythonpath = ["."]\n[recipes.perf]\nbuilders = "hooks:cases"').write(
        "tp.txt", "4"
    )
    project.write("hooks.py", hooks % "pathlib.Path(__file__).parent")
    assert_sees_the_change(project.update(REF))
    project.write("hooks.py", hooks % f"pathlib.Path({str(project.root)!r})")
    project.update(REF).assert_exit(1, "tp.txt has changed, and was read from the working tree")


def test_the_cases_of_a_renamed_module_are_not_taken_for_new(project):
    project.recipes().update()
    project.commit()
    project.git("mv", "recipes.py", "renamed.py")
    project.settings(project.read("perfparity.toml").replace('"recipes"', '"renamed"'))
    assert set(project.gate(REF).statuses("legacy").values()) == {"error"}


def test_a_changed_file_behind_an_absolute_symlink_is_an_error(project):
    (project.root / "link.txt").symlink_to(project.write("tp.txt", "2"))
    project.write("acme.py", "def a_config(): return {'tp': open('link.txt').read()}")
    project.settings('pythonpath = ["."]', SUITE).commit()
    project.write("tp.txt", "4")
    project.update(REF).assert_exit(1, "tp.txt has changed")


@pytest.mark.parametrize("environment", ["None", "dict(os.environ)"])
def test_a_launcher_in_a_process_of_its_own_is_the_revision_s(project, environment):
    launch = f"subprocess.check_output([sys.executable, '-m', 'launcher'], env={environment})"
    project.write(
        "acme.py", f"import os, subprocess, sys\ndef a_config(): return {{'tp': int({launch})}}"
    )
    launcher = project.write("src/launcher.py", "print(2)")
    project.settings('pythonpath = ["."]', SUITE).commit()
    launcher.write_text("print(4)")
    assert_sees_the_change(project.update(REF, PYTHONPATH=str(launcher.parent)))


def test_hooks_from_today_that_hold_the_recipes_are_not_compared_with_themselves(project):
    project.commit()
    project.write("registry.py", "def cases(): return {'a': lambda: {'tp': 4}}")
    project.settings('pythonpath = ["."]\n[recipes.perf]\nbuilders = "registry:cases"')
    project.update(REF).assert_exit(1, "today's registry read nothing of that revision")
