import urllib.parse
from pathlib import Path

import pydantic
from snapshots import snapshot, tree

from pytest_perfparity.goldens.file_format import golden_text
from pytest_perfparity.snapshot.diff import differences


def test_the_root_becomes_a_placeholder_only_as_a_whole_path():
    texts = ["/app/x", "-I/app", "file:///app/x", "/application", "/mnt/app/x", "/app-old"]
    assert tree(texts, root=Path("/app")) == ["<root>/x", "-I<root>", "file://<root>/x", *texts[3:]]


def test_a_root_that_is_reached_through_a_symlink_becomes_a_placeholder(tmp_path, monkeypatch):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    monkeypatch.setenv("PWD", str(tmp_path / "link/sub"))
    assert tree(f"{tmp_path}/link/logs", root=tmp_path / "real") == "<root>/logs"


def test_secrets_are_left_out_and_listed(monkeypatch):
    monkeypatch.setenv("WANDB_API_KEY", "from-the-environment")
    monkeypatch.setenv("DB_PASSWORD", "s3cret/quoted")
    config = {
        "HF_Token": "s3cret",
        "db": {"Password": b"s3cret", "password_length": 8},
        "secrets": ["s3cret"],
        "url": "https://me:s3cret@host/x?api_key=s3cret&page=2",
        "command": "login from-the-environment",
        "typed": pydantic.SecretStr("s3cret"),
        "licence": "s3cret",
        "bucket": "s3://AKIA:s3cret/with#marks@bucket/x",
        "flags": ["--hf-token=s3cret"],
        "api_key": "s3cret-and-long-enough",
        "copy": "train --key s3cret-and-long-enough",
        "argv": ["train.py", "--hf-token", "s3cret", "--tp", "2"],
        "export": "--export=ALL,HF_TOKEN=s3cret --env=API_KEY=s3cret PASSWORD='a s3cret'",
        "path": Path("s3://me:s3cret@bucket/x"),
        "parsed": urllib.parse.urlsplit("https://me:s3cret@host"),
        "json": '{"api_key": "s3cret"}',
        "quoted": "https://host/login/s3cret%2Fquoted",
        "pad_token": "<pad>",
    }
    taken = snapshot(config, redact=["v.licen?e"])
    text = golden_text(taken.tree)
    assert "s3cret" not in text and "from-the-environment" not in text
    assert "<pad>" in text and "password_length: 8" in text and "page=2" in text
    paths = "HF_Token db.Password secrets[0] url command typed licence bucket flags[0] api_key copy"
    paths += " argv[2] export path parsed json quoted"
    assert taken.redacted == {f"v.{path}" for path in paths.split()}
    assert differences(tree({"hf_token": None}), tree({"hf_token": "s3cret"})) == ()
