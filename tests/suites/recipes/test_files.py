"""Recipes that are files."""

import pytest

SUITE = '[recipes.jobs]\nfiles = "jobs/**/*"'


@pytest.fixture
def files(project):
    project.write("jobs/llm/a.yaml", "# first\nlr: 1e-4\nold: 1\n")
    project.write("jobs/b.json", '{\n"lr": 0.0001\n}')
    project.write("jobs/c.toml", "[optimizer]\nlr = 1e-4\n")
    project.write("jobs/README.md", "Not a recipe.")
    project.settings(SUITE).update().assert_exit(0)
    return project


def origins(run):
    found = {}
    for result in run.results(status="mismatched"):
        for difference in result["differences"]:
            found[result["case"], difference["path"]] = difference["origin"]
    return found


def test_each_difference_has_the_line_that_set_it(files):
    files.write("jobs/llm/a.yaml", "# first\n\nlr: 2e-4\n")
    files.edit("jobs/b.json", "0.0001", "0.0002")
    files.edit("jobs/c.toml", "1e-4", "2e-4")
    run = files.gate(GITHUB_ACTIONS="true")
    assert origins(run) == {
        ("llm/a", "lr"): "jobs/llm/a.yaml:3",
        ("llm/a", "old"): "jobs/llm/a.yaml:1",
        ("b", "lr"): "jobs/b.json:2",
        ("c", "optimizer.lr"): "jobs/c.toml:2",
    }
    run.assert_exit(1, "file=jobs/b.json,line=2", "file=jobs/llm/a.yaml,line=3", "at jobs/c.toml:2")


def test_saving_a_file_in_another_way_changes_nothing(files):
    files.write("jobs/llm/a.yaml", "\ufeffold: 1\r\nlr: 0.0001  # the same\r\n".encode())
    files.write("jobs/b.json", '{"lr": 1e-4}'.encode("utf-16"))
    files.gate().assert_exit(0)


@pytest.mark.parametrize(("content", "words"), [("lr: [", "not valid YAML"), ("", "holds no keys")])
def test_a_bad_file_is_an_error_of_its_case_alone(files, content, words):
    files.write("jobs/llm/a.yaml", content)
    run = files.gate()
    run.assert_exit(1, "jobs/llm/a.yaml:", words)
    assert run.statuses("golden") == {"b": "passed", "c": "passed", "llm/a": "error"}


def test_a_glob_that_matches_nothing_and_two_files_with_one_name_stop_the_run(files):
    files.write("jobs/b.yaml", "lr: 1")
    files.settings('[recipes.jobs]\nfiles = ["jobs/*", "jbos/*"]')
    files.gate().assert_exit(2, "no YAML, JSON or TOML file matches jbos/*", "b is also defined")


def test_a_wide_glob_leaves_out_the_settings_and_the_goldens(files):
    files.settings('[recipes.jobs]\nfiles = "**/*.[ty]*ml"')
    assert set(files.update().statuses("golden")) == {"jobs/llm/a", "jobs/c"}


def test_hooks_get_the_files_values_and_the_pattern_reads_the_last_part(files):
    files.write("hooks.py", "def small(config, case):\n    yield 'lr', case.fields['letter']")
    hooks = ('name_pattern = "{letter}"', 'rules = ["hooks:small"]')
    run = files.settings('pythonpath = ["."]', SUITE, *hooks).gate("-k", "llm")
    assert run.result("rule.small")["differences"] == [
        {"path": "lr", "message": "a", "origin": "jobs/llm/a.yaml:2"}
    ]


def test_files_can_be_compared_with_an_old_revision(files):
    files.commit()
    files.edit("jobs/c.toml", "1e-4", "2e-4")
    run = files.update("--perfparity-legacy-ref=HEAD")
    assert origins(run) == {("c", "optimizer.lr"): "jobs/c.toml:2"}


def test_a_wide_glob_leaves_out_loops_and_the_models_folder(project):
    project.write("jobs/a.yaml", "lr: 1")
    project.write("models/acme/tiny/config.json", "{}")
    (project.root / "jobs/loop").symlink_to("..")
    run = project.settings('models = "models"', '[recipes.all]\nfiles = "**/*"').update()
    assert list(run.statuses("golden")) == ["jobs/a"]


def test_an_empty_toml_file_is_no_recipe_either(project):
    project.write("jobs/a.toml", "")
    project.settings(SUITE).update().assert_exit(1, "jobs/a.toml:1: holds no keys")
