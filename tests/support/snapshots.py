"""Capturing one value, under the key `v`."""

from pathlib import Path

from pytest_perfparity.core.secrets import Secrets
from pytest_perfparity.snapshot.capture import Capturer


def snapshot(value, ignore=(), root=None, redact=()):
    return Capturer(root or Path.cwd(), Secrets(redact), ignore).capture({"v": value})


def tree(value, **options):
    return snapshot(value, **options).tree["v"]
