"""What a flops hook is given."""

import copy
from collections.abc import Callable
from typing import Any

from pytest_perfparity.core.case_names import Fields
from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.wording import did_you_mean
from pytest_perfparity.training.workload import WORKLOAD_KEYS, Workload


class FlopCase:
    """A workload as one call of a hook sees it: a private copy, which notes what the hook reads."""

    def __init__(
        self, name: str, fields: Fields, workload: Workload | None, build: Callable[[], Any] | None
    ) -> None:
        self.name = name
        self.fields = dict(fields)
        self._workload = workload
        self._build = build

    def __getattr__(self, key: str) -> Any:
        vars(self)[key] = self._config() if key == "config" else self._from_workload(key)
        return vars(self)[key]

    def _config(self) -> Any:
        if self._build is None:
            raise UserError("case.config exists only in a suite with `from_recipes`")
        return self._build()

    def _from_workload(self, key: str) -> Any:
        if key not in ("model", *WORKLOAD_KEYS):
            known = ("name", "fields", "config", "model", *WORKLOAD_KEYS)
            raise AttributeError(f"a flops case has no {key!r}; {did_you_mean(key, known)}")
        if self._workload is None:
            raise UserError(
                f"case.{key} is known only once a `describe` hook has returned it; read case.config"
            )
        return copy.deepcopy(getattr(self._workload, key))

    def __repr__(self) -> str:
        return f"FlopCase({self.name!r})"

    def was_read(self, key: str) -> bool:
        return key in vars(self)
