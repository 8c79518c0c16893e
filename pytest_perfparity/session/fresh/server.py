"""The plugin in a fresh process. It collects as usual, and then builds cases on request."""

import hashlib
import marshal
import os
from dataclasses import dataclass, field
from typing import Any

import pytest

from pytest_perfparity.core.errors import format_exception
from pytest_perfparity.engine.snapshot_suite import SnapshotSuite
from pytest_perfparity.session.worker import WorkerPlugin
from pytest_perfparity.snapshot.tree import Tree

CHANNEL_NAME = "perfparity-channel"


@dataclass(frozen=True)
class Request:
    suite: str
    case: str
    #: The strings whose hashes the reply must give.
    strings: frozenset[str]
    #: The `digest_of` the tree that is to be confirmed.
    digest: bytes


@dataclass(frozen=True)
class Reply:
    #: It is None if it has the request's digest.
    tree: Tree = None
    hashes: dict[str, int] = field(default_factory=dict)
    #: Why the case could not be built.
    error: str = ""


class FreshServerPlugin:
    """Takes the place of the run of tests."""

    def __init__(self, config: pytest.Config, channel: Any, worker: WorkerPlugin) -> None:
        self._channel = channel
        self._worker = worker
        # It has the other process's arguments, but must not start workers or overwrite its files.
        vars(config.option).update(dist="no", tx=[], log_file=os.devnull, basetemp=None)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self) -> bool:
        self._channel.send(Reply())  # This says that the process has started.
        for request in iter(self._channel.receive, None):
            self._channel.send(answer(request, self._worker))
        return True


def answer(request: Request, worker: WorkerPlugin) -> Reply:
    try:
        suite = worker.suite_with_case(request.suite, request.case)
        assert isinstance(suite, SnapshotSuite), "other suites build nothing"
        # The second build shows a value that counts the builds, which a first one never does.
        suite.build_and_discard(request.case)
        tree = suite.build_again(request.case).snapshot().tree
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return Reply(error=format_exception(error))
    if digest_of(tree) == request.digest:
        tree = None
    return Reply(tree, hashes={text: hash(text) for text in request.strings})


def digest_of(tree: Tree) -> bytes:
    """Trees with the same digest are equal. That saves sending and comparing nearly every tree."""
    # Version 2 is the last whose bytes do not depend on which objects are shared.
    return hashlib.sha256(marshal.dumps(tree, 2)).digest()
