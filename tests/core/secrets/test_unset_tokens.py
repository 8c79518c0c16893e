"""A token that is set in CI and not on a laptop is no change."""

import json
import shlex

import pytest
from snapshots import tree

from pytest_perfparity.core.secrets.unset import differ_only_in_unset_secrets

TOKEN = "q7Zr2Lx9Vb4Nk8Tw3Ys6"


@pytest.mark.parametrize("unset", ["", None])
@pytest.mark.parametrize(
    "build",
    [
        lambda token: f"HF_TOKEN={token} python train.py",
        lambda token: f"export ACME_KEY={token}; python train.py",
        lambda token: f"export DB_PASSWORD={token};python train.py",
        lambda token: f'ACME_TOKEN="{token}" python train.py',
        lambda token: f'docker run -e "HF_TOKEN={token}" -e "TP=2"',
        lambda token: f"--export=HF_TOKEN={token},TP=2",
        lambda token: f"train.py --hf_token {token} --tp 2",
        lambda token: f"train.py --hf_token {token} \\\n  --tp 2",
        lambda token: f"launch --hf_token {token} train.py",
        lambda token: f"train.py --hf_token {token} && evaluate.py",
        lambda token: f"train.py --hf_token {token}",
        lambda token: f"bash -c 'train.py --hf_token {token}'",
        lambda token: " ".join(f"train.py --hf_token {token} --tp 2".split()),
        lambda token: f"train.py --hf_token {token} --tp 2".split(),
        lambda token: f"train.py --hf_token {token}".split(),
        lambda token: ["--hf_token", str(token), f"--api-key={token}"],
        lambda token: [("HF_TOKEN", str(token)), {"name": "HF_TOKEN", "value": str(token)}],
        lambda token: f"Bearer {token}",
        lambda token: {"Authorization": f"Bearer {token}"},
        lambda token: f"curl -H 'Authorization: Bearer {token}' host",
        lambda token: f"Authorization: Bearer {token}".strip(),
        lambda token: f"X-Api-Key: {token}",
        lambda token: f"https://oauth2:{token}@host/x https://{token}@host/y?token={token}&page=2",
    ],
)
def test_a_named_token_is_captured_the_same_whether_it_is_set_or_not(monkeypatch, build, unset):
    on_laptop = tree(build(unset))
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    assert tree(build(TOKEN)) == on_laptop


@pytest.mark.parametrize("unset", ["", None])
@pytest.mark.parametrize(
    "build",
    [
        lambda token: token,
        lambda token: f"wandb login {token} && train.py",
        lambda token: f"wandb login {token}".strip(),
        lambda token: shlex.join(["train.py", "--hf_token", str(token)]),
        lambda token: json.dumps({"hf_token": token}),
        lambda token: repr({"acme_token": token}),
    ],
)
def test_a_token_that_only_its_value_gives_away_is_no_change(monkeypatch, build, unset):
    on_laptop = tree(build(unset))
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    in_ci = tree(build(TOKEN))
    assert differ_only_in_unset_secrets(on_laptop, in_ci)
    assert differ_only_in_unset_secrets(in_ci, on_laptop)


@pytest.mark.parametrize(
    "other", ["login  --tp 4", "login --fp8 --tp 2", "login <redacted> --tp 4", "", None, 2]
)
def test_any_other_change_beside_a_token_is_a_change(other):
    assert not differ_only_in_unset_secrets("login <redacted> --tp 2", other)
