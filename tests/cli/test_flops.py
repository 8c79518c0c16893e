import json

import pytest
from models import LLAMA3_8B


def test_the_count_is_printed_term_by_term(project, cli):
    project.write("llama/config.json", json.dumps(LLAMA3_8B))
    counted = json.loads(cli("flops", "llama", "--batch=1", "--seq-len=8192", "--json").out)
    assert counted["flops"] == sum(counted["terms"].values()) == 474422087516160
    assert (
        "421,645,529,382,912"
        in cli(
            "flops", "llama/config.json", "--batch=1", "--seq-len=8192", "--convention=maxtext"
        ).out
    )


@pytest.mark.parametrize(
    ("content", "batch", "words"),
    [
        ('{"model_type": "novel"}', 1, "novel"),
        ("[1", 1, "not valid JSON"),
        ("{}", 0, "batch"),
        ("{}", "x", "--batch"),
    ],
)
def test_bad_input_is_one_line(project, cli, content, batch, words):
    project.write("config.json", content)
    run = cli("flops", "config.json", "--batch", batch, "--seq-len=8")
    run.assert_exit(2, words)
    assert len(run.out.splitlines()) == 1
