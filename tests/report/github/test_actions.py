from harness import RECIPES, SUITE


def commands(run):
    return [
        line for line in run.out.splitlines() if line.lstrip().startswith("::") or "##[" in line
    ]


def test_causes_are_annotated_at_the_builder_and_summarised(project):
    project.write("sub/recipes.py", RECIPES)
    project.write("sub/perfparity.toml", SUITE)
    project.commit()
    settings = "--perfparity-settings=sub/perfparity.toml"
    project.update(settings)
    summary = project.write("summary.md", "earlier")
    run = project.gate(settings, TP="8", GITHUB_ACTIONS="true", GITHUB_STEP_SUMMARY=str(summary))
    line = RECIPES.splitlines().index("def big_64gpu_h100_config() -> Config:") + 1
    message = "model.tp%0A4 → 8  in big_64gpu_h100_config"
    assert commands(run) == [
        f"::error file=sub/recipes.py,line={line},title=perfparity perf · golden::{message}"
    ]
    assert summary.read_text().startswith("earlier\n### ❌")
    assert commands(project.gate(settings, TP="8")) == []


def test_no_text_of_a_user_is_a_command_or_a_terminal_code(project):
    project.recipes().update()
    text = "[/red] 100%\n::error::forged\n  ::stop-commands::x ##[error]forged \x1b]0;title\x07"
    skip = f"import pytest; pytest.skip({text!r})"
    run = project.gate("--color=yes", LABEL=text, RUN=skip, GITHUB_ACTIONS="true")
    assert [line.partition(" ")[0] for line in commands(run)] == ["::error"] * 2
    assert (
        commands(
            project.recipes('skip = [{ cases = "*", reason = "any" }]').pytest(
                "--perfparity", "-rs", "-k", "b200", RUN=skip
            )
        )
        == []
    )
    assert (
        "[/red]" in run.out
        and "100%25" in run.out
        and "\x1b]" not in run.out
        and "##[" not in run.out
    )


def test_there_are_at_most_ten_annotations(project):
    source = "import os\ndef a_8gpu_h100_config(): return {n: os.environ['V'] for n in range(40)}"
    project.recipes(source=source).update(V="a")
    assert len(commands(project.gate(V="b", GITHUB_ACTIONS="true"))) == 10
