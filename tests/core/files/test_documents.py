import pytest
from harness import RECIPES, SUITE

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.documents import load_yaml
from pytest_perfparity.core.files.strict_json import load_json

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
CHAIN = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 900))


def test_numbers_are_read_as_people_mean_them():
    assert load_yaml("[1e-5, 4_096, 1E3, 0x10, 010, 12:30, 2026-01-01]", "") == [
        1e-5,
        4096,
        1e3,
        16,
        "010",
        "12:30",
        "2026-01-01",
    ]


def test_a_merged_key_may_be_overridden():
    assert load_yaml("a: &a {x: 1}\nb: &b {<<: *a, x: 2}\nc: {<<: *b}", "")["c"] == {"x": 2}


@pytest.mark.parametrize(
    ("load", "text", "words"),
    [
        (load_yaml, BOMB, "limit of 2,000,000 values"),
        (load_yaml, CHAIN, "nests deeper"),
        (load_yaml, "- " * 200_000, "nests deeper"),
        (load_yaml, "[" * 200_000, "nest"),
        (load_yaml, "&a [*a]", "contains itself"),
        (load_yaml, "!!python/object/apply:os.getpid []", "not plain data"),
        (load_yaml, "a: {b: 1, b: 2}", "duplicate key 'b'"),
        (load_yaml, "a: !!int x", "not valid YAML"),
        (load_yaml, "a: \x00", "not valid YAML"),
        (load_json, '{"a": 1, "b": 1, "a": 2}', "duplicate key 'a'"),
        (load_json, "[" * 200_000, "nests deeper"),
    ],
    ids=range(11),
)
def test_what_is_dangerous_or_lossy_is_refused(load, text, words):
    with pytest.raises(UserError, match=f"^name.*{words}"):
        load(text, "name")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_every_kind_of_file_may_have_a_bom_and_crlf(project, encoding):
    project.write(
        "recipes.py",
        RECIPES + "def flops(case): return case.model['size'] * case.seq_len * case.step_time",
    )
    project.settings(
        SUITE, '[flops.f]\nconfigs = "*.yaml"\nnew = "recipes:flops"\n[runs.r]\nfiles = "*.csv"'
    )
    project.write(
        "m.yaml",
        "model: config.json\nworkloads:\n  w: {batch: 1, seq_len: 4_096, step_time: 1e-2, gpu: H100, precision: BF16}",
    )
    project.write("config.json", '{\n"size": 3\n}')
    project.write("job.csv", "step,step_time\n1,2\n")
    project.update()
    before = project.gate()
    for path in project.root.rglob("*"):
        if path.suffix in (".toml", ".yaml", ".json", ".csv"):
            path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    after = project.gate()
    assert (after.code, after.report) == (0, before.report)
