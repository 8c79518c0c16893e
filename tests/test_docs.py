"""The manual is run, and held against the product."""

import ast
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from harness import REPOSITORY

import pytest_perfparity
from pytest_perfparity import megatron
from pytest_perfparity.cli import COMMANDS
from pytest_perfparity.engine import suite_settings as suite
from pytest_perfparity.engine import waiver_settings as waivers
from pytest_perfparity.frameworks.conventions import CONVENTIONS
from pytest_perfparity.suites import settings_file as load
from pytest_perfparity.suites.flops import settings as flops
from pytest_perfparity.suites.recipes import settings as recipes
from pytest_perfparity.suites.runs import settings as runs
from pytest_perfparity.training import conventions, families
from pytest_perfparity.training import workload as spec

PAGES = [
    REPOSITORY / "README.md",
    REPOSITORY / "examples/README.md",
    *sorted((REPOSITORY / "docs").glob("*.md")),
]
PARSERS = {"python": ast.parse, "toml": tomllib.loads, "yaml": yaml.safe_load}


def page(name):
    return (REPOSITORY / "docs" / f"{name}.md").read_text()


@pytest.mark.parametrize(
    "path", [path for path in PAGES if "```" in path.read_text()], ids=lambda path: path.stem
)
def test_examples_run_as_shown(project, path):
    identity = {
        f"GIT_{who}_{what}": "x@example.invalid"
        for who in ("AUTHOR", "COMMITTER")
        for what in ("NAME", "EMAIL")
    }
    environment = (
        os.environ
        | identity
        | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    )
    for language, block in re.findall(
        r"^```(\w+)\n(.*?)^```", path.read_text(), re.MULTILINE | re.DOTALL
    ):
        PARSERS.get(language, str)(block)
        if file := re.match(r"# (\S*\.\w+)\n", block):
            project.write(file[1], block)
        for step in f"\n{block}".split("\n$ ")[1:] if language == "console" else ():
            command, *shown = step.splitlines()
            done = subprocess.run(
                command, shell=True, env=environment, capture_output=True, text=True, check=False
            )
            assert set(shown) <= set(done.stdout.splitlines()), (
                f"$ {command}\n{done.stdout}{done.stderr}"
            )
            assert shown or done.returncode == 0, f"$ {command}\n{done.stdout}{done.stderr}"


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.stem)
def test_links_lead_somewhere(path):
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", path.read_text()):
        text = (path.parent / (name or path.name)).read_text()
        headings = {
            title.lower().replace(" ", "-") for title in re.findall(r"^#+ (.*)", text, re.MULTILINE)
        }
        assert not anchor or anchor in headings, f"{name}#{anchor}"


def test_every_setting_and_function_is_in_the_reference():
    keys = (
        *load.KEYS,
        *load.KINDS,
        *suite.COMMON_KEYS,
        *waivers.KEYS,
        *recipes.KEYS,
        *flops.KEYS,
        *runs.KEYS,
    )
    names = {*keys, *flops.LAWS, *spec.WORKLOAD_KEYS, *pytest_perfparity.__all__, *megatron.__all__}
    assert names <= set(re.findall(r"[`:](\w+)[`(]", page("reference")))
    assert {*conventions.SWITCHES, *CONVENTIONS, *families.FAMILIES} <= set(
        re.findall("`(.*?)`", page("flops"))
    )


def test_every_flag_is_in_the_reference(project, capsys):
    flags = set(
        re.findall(r"--(?:perfparity[\w-]*|update-golden[\w-]*)", project.pytest("--help").out)
    )
    assert len(flags) == 8 and all(f"`{flag}" in page("reference") for flag in flags)
    for name in (module.__name__.rpartition(".")[2] for module in COMMANDS):
        capsys.readouterr()
        with pytest.raises(SystemExit):
            pytest_perfparity.cli.main([name, "--help"])
        options = set(re.findall(r"--[\w-]+", capsys.readouterr().out.partition("options:")[2])) - {
            "--help"
        }
        [row] = re.findall(rf"^\| `perfparity {name} .*", page("reference"), re.MULTILINE)
        assert options == set(re.findall(r"`(--[\w-]+)`", row))


def test_the_readme_shows_what_the_gate_prints_today(project, monkeypatch):
    def without_commits(text):
        return re.sub(r"\b[0-9a-f]{10}\b|[`()]", "", text)

    monkeypatch.syspath_prepend(REPOSITORY / "examples")
    from render_readme import rendered_again

    readme = PAGES[0].read_text()
    assert without_commits(rendered_again(readme)) == without_commits(readme), "run `make readme`"


def test_imports_point_down_the_table_of_the_architecture_page():
    rows = re.findall(r"^\| (`\w+`(?:, `\w+`)*) \|", page("architecture"), re.MULTILINE)
    level = {name: number for number, row in enumerate(rows) for name in re.findall(r"\w+", row)}
    package = REPOSITORY / "pytest_perfparity"
    for path in set(package.rglob("*.py")) - {package / "__init__.py"}:
        own = path.relative_to(package).parts[0].removesuffix(".py")
        imported = set(
            re.findall(r"^ *from pytest_perfparity\.(\w+)", path.read_text(), re.MULTILINE)
        ) - {own}
        assert [name for name in imported if level[name] <= level[own]] == [], path
