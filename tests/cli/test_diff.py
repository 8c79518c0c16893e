import json

import pytest

# As Megatron-Bridge's to_yaml writes it.
DUMP = """
_target_: megatron.bridge.training.config.ConfigContainer
model:
  activation_func: {_call_: false, _target_: torch.nn.functional.silu}
  scopes: !!set {attn: null, mlp: null}
  betas: !!python/tuple [0.9, 0.95]
  limit: .inf
  hf_token: %s
  tp: %d
"""


def test_two_folders_are_compared_by_cause(project, cli):
    for name in ("a.yaml", "sub/b.yml"):
        project.write(f"old/{name}", DUMP % ("old-s3cret", 2))
        project.write(f"new/{name}", DUMP % ("new-s3cret", 4))
    run = cli("diff", "old", "new")
    assert run.code == 1 and "2 → 4  in every file (2)" in run.out and "s3cret" not in run.out
    assert [
        cause["path"] for cause in json.loads(cli("diff", "old", "new", "--json").out)["causes"]
    ] == ["model.tp"]
    assert cli("diff", "old", "new", "--ignore=**.tp").code == 0
    project.write("new/c.json", "[1]")
    cli("diff", "old", "new", "--ignore=**.tp").assert_exit(1, "only in new", "c.json")


def test_yaml_json_and_goldens_are_compared_by_value(project, cli):
    project.write("a.yaml", "lr: 1e-5\nsize: 4_096")
    project.write("b.json", '{"size": 4096, "lr": 0.00001}')
    assert cli("diff", "a.yaml", "b.json").code == 0
    project.recipes().update()
    run = cli(
        "diff", "golden/perf/tiny_8gpu_h100_config.yaml", "golden/perf/big_64gpu_h100_config.yaml"
    )
    assert run.code == 1 and "1 → 4" in run.out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("a.yaml", "nope"), "does not exist"),
        (("a.yaml", "empty"), "two folders"),
        (("empty", "empty"), "nothing"),
        (("a.yaml", "a.yaml"), "nothing"),
    ],
)
def test_comparing_nothing_is_bad_input(project, cli, arguments, words):
    project.write("a.yaml", "")
    project.pytester.mkdir("empty")
    cli("diff", *arguments).assert_exit(2, words)
