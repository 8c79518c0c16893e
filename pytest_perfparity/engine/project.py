"""The user's project as the gate runs it: its environment, its hooks, and what a call may not leave behind."""

import glob
import importlib
import inspect
import os
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, ExitStack, chdir, contextmanager
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import pytest

from pytest_perfparity.core.environment import raw_environment, restore_environment
from pytest_perfparity.core.errors import UserError, format_exception, user_frames
from pytest_perfparity.core.secrets import Secrets
from pytest_perfparity.core.wording import did_you_mean
from pytest_perfparity.engine.settings import Settings
from pytest_perfparity.snapshot.capture import Snapshot
from pytest_perfparity.snapshot.stubs import remove_stubs


@dataclass(frozen=True)
class Options:
    """What the command line asks of the checks."""

    update: bool = False
    #: If given, an update takes only the changes at these path globs.
    accept: tuple[str, ...] = ()


class MissingModule(UserError):
    pass


class Project:
    def __init__(self, settings: Settings, options: Options) -> None:
        self.settings = settings
        self.options = options
        self.root = settings.root
        self.secrets = Secrets(settings.redact)
        #: Set by --perfparity-legacy-ref: a suite's case as that revision builds it.
        self.revision_snapshot: Callable[[str, str], Snapshot] | None = None
        self._hooks: dict[str, Callable[..., Any]] = {}
        self._undo = ExitStack()

    def open(self) -> None:
        """Apply `env` and `pythonpath`, and run `setup`. They hold until `close`."""
        self._undo.callback(restore_environment, raw_environment())
        os.environ.update(self.settings.env)
        for folder in map(str, reversed(self.settings.pythonpath)):
            sys.path.insert(0, folder)
            self._undo.callback(_leave_path, folder)
        importlib.invalidate_caches()
        asserting = {
            hook.partition(":")[0]
            for suite in self.settings.suites
            for hook in suite.asserting_hooks()
        }
        pytest.register_assert_rewrite(
            *(name for name in asserting - sys.modules.keys() if not is_builtin_hook(name))
        )
        self._undo.callback(remove_stubs)
        if self.settings.setup:
            with self.wrap_user_errors(f"the setup hook {self.settings.setup}"):
                running = self.hook(self.settings.setup)()
                if isinstance(running, AbstractContextManager):
                    running = _inside(running)
                if inspect.isgenerator(running):
                    next(running, None)
                    self._undo.callback(self._tear_down, running)

    def close(self) -> None:
        self._undo.close()

    def _tear_down(self, running: Generator[Any, Any, Any]) -> None:
        with self.wrap_user_errors(f"the teardown of {self.settings.setup}"):
            next(running, None)

    def hook(self, name: str) -> Callable[..., Any]:
        if name not in self._hooks:
            self._hooks[name] = self._load_hook(name)
        return self._hooks[name]

    def _load_hook(self, name: str) -> Callable[..., Any]:
        module_name, _, function = name.partition(":")
        with self.wrap_user_errors(f"importing {module_name} for its hooks"):
            module = self.import_module(module_name)
        try:
            hook: Callable[..., Any] = reduce(getattr, function.split("."), module)
        except AttributeError:
            functions = [key for key, value in vars(module).items() if inspect.isfunction(value)]
            hint = did_you_mean(function, functions) if functions else "define it there"
            place = self.relative(getattr(module, "__file__", None) or module_name)
            raise UserError(
                f"{self.settings.file.name}: hook {name}: {place} has no {function!r}; {hint}"
            ) from None
        if not callable(hook):
            raise UserError(
                f"{self.settings.file.name}: hook {name} is a {type(hook).__name__}; name a function"
            )
        return hook

    def import_module(self, name: str) -> Any:
        try:
            with chdir(self.root):
                return importlib.import_module(name)
        except ModuleNotFoundError as error:
            if not f"{name}.".startswith(f"{error.name}."):
                raise
            fix = "check its name, or add its folder to `pythonpath`"
            raise MissingModule(
                f"{self.settings.file.name}: there is no module {name!r}; {fix}"
            ) from error

    @contextmanager
    def isolated(self) -> Iterator[None]:
        """Run the user's code in the project root, and put back the variables and folder that it changes."""
        environment = raw_environment()
        try:
            with chdir(self.root):
                yield
        except BaseException:
            for value in (
                self.secrets.in_environment()
            ):  # its message may show one that is about to be unset
                self.secrets.remember(value)
            raise
        finally:
            restore_environment(environment)

    @contextmanager
    def wrap_user_errors(self, action: str) -> Iterator[None]:
        """Run the user's code in the project root, and turn whatever it raises into one clear error."""
        try:
            with chdir(self.root):
                yield
        except (KeyboardInterrupt, UserError):
            raise
        except BaseException as error:
            raise UserError(self.failure(action, error)) from None

    def failure(self, action: str, error: BaseException) -> str:
        if isinstance(error, UserError):
            return str(error)
        frames = user_frames(error)
        if isinstance(error, SyntaxError) and error.filename:
            place = f"{self.relative(error.filename)}:{error.lineno}: "
        else:
            place = f"{self.relative(frames[-1].filename)}:{frames[-1].lineno}: " if frames else ""
        fix = "; install it, or stand in for it with stub_modules in `setup`" * isinstance(
            error, ModuleNotFoundError
        )
        return self.secrets.scrub(f"{place}{action} failed: {format_exception(error)}{fix}")

    def relative(self, file: str | Path) -> str:
        """A path as reports show it: from the project root, or from the folder of installed packages."""
        text = Path(file).as_posix()
        if "/site-packages/" in text:
            return text.rpartition("/site-packages/")[2]
        return (
            Path(os.path.relpath(file, self.root)).as_posix() if Path(file).is_absolute() else text
        )

    def files(self, globs: tuple[str, ...]) -> list[Path]:
        found = {
            name
            for pattern in globs
            for name in glob.glob(pattern, root_dir=self.root, recursive=True)
        }
        return sorted(self.root / name for name in found if not (self.root / name).is_dir())


def is_builtin_hook(hook_or_module: str) -> bool:
    return hook_or_module.startswith("pytest_perfparity.")


def _inside(context: AbstractContextManager[Any]) -> Iterator[None]:
    with context:
        yield


def _leave_path(folder: str) -> None:
    if folder in sys.path:
        sys.path.remove(folder)
