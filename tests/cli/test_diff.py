import json

import pytest
from harness import BIG, TINY

# A config as Megatron-Bridge's to_yaml writes it.
BRIDGE_DUMP = """
_target_: megatron.bridge.training.config.ConfigContainer
model:
  activation_func: {_call_: false, _target_: torch.nn.functional.silu}
  scopes: !!set {attn: null, mlp: null}
  betas: !!python/tuple [0.9, 0.95]
  limit: .inf
  hf_token: %(token)s
  tp: %(tp)d
"""


@pytest.fixture
def two_folders(project):
    """The folders old/ and new/ have two configs each, and differ in TP and in a secret."""
    for name in ("a.yaml", "sub/b.yml"):
        project.write(f"old/{name}", BRIDGE_DUMP % {"token": "old-s3cret", "tp": 2})
        project.write(f"new/{name}", BRIDGE_DUMP % {"token": "new-s3cret", "tp": 4})


def test_two_folders_are_compared_by_cause(two_folders, cli):
    run = cli("diff", "old", "new")
    run.assert_exit(1, "2 → 4  in every file (2)")
    assert "s3cret" not in run.out


def test_the_json_report_lists_the_causes(two_folders, cli):
    report = json.loads(cli("diff", "old", "new", "--json").out)
    assert [cause["path"] for cause in report["causes"]] == ["model.tp"]


def test_ignored_paths_are_not_compared(two_folders, cli):
    cli("diff", "old", "new", "--ignore=**.tp").assert_exit(0)


def test_a_file_in_only_one_folder_is_a_difference(two_folders, project, cli):
    project.write("new/c.json", "[1]")
    cli("diff", "old", "new", "--ignore=**.tp").assert_exit(1, "only in new", "c.json")


def test_yaml_and_json_are_compared_by_value(project, cli):
    project.write("a.yaml", "lr: 1e-5\nsize: 4_096")
    project.write("b.json", '{"size": 4096, "lr": 0.00001}')
    cli("diff", "a.yaml", "b.json").assert_exit(0)


def test_goldens_are_compared_by_value(project, cli):
    project.recipes().update()
    run = cli("diff", f"golden/perf/{TINY}.yaml", f"golden/perf/{BIG}.yaml")
    run.assert_exit(1, "1 → 4")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("empty.yaml", "missing", "does not exist"),
        ("empty.yaml", "empty_folder", "two folders"),
        ("empty_folder", "empty_folder", "nothing"),
        ("empty.yaml", "empty.yaml", "nothing"),
    ],
)
def test_comparing_nothing_is_bad_input(project, cli, old, new, message):
    project.write("empty.yaml", "")
    project.pytester.mkdir("empty_folder")
    cli("diff", old, new).assert_exit(2, message)
