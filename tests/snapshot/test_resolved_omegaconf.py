"""The suite key `resolve`."""

from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest
from omegaconf import OmegaConf

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.secrets import Secrets
from pytest_perfparity.snapshot.capture import Capturer


def captured(config, ignore=()):
    return Capturer(Path("/"), Secrets(), ignore, resolve=True).capture(config).tree


@dataclass
class Schema:
    text: str = "8"
    tp: int = "${text}"


def test_an_interpolation_equals_its_value_at_any_depth():
    written = OmegaConf.create({"a": {"n": 2}, "b": "${a}", "c": ["x${a.n}", "${..a.n}"]})
    spelled_out = OmegaConf.create({"a": {"n": 2}, "b": {"n": 2}, "c": ["x2", 2]})
    assert captured([SimpleNamespace(cfg=written)]) == captured([SimpleNamespace(cfg=spelled_out)])


def test_a_schema_converts_the_value():
    assert captured(OmegaConf.structured(Schema))["tp"] == 8


@pytest.mark.parametrize(
    "written", ["???", "${oc.env:HOME}", "${home}/data", "${required}", "${unregistered:1}"]
)
def test_what_only_the_launch_decides_stays_as_written(written):
    config = OmegaConf.create({"home": "${oc.env:HOME}", "required": "???", "value": written})
    assert captured(config)["value"] == written
    assert OmegaConf.has_resolver("oc.env")


def test_a_broken_interpolation_is_an_error_unless_it_is_ignored():
    config = OmegaConf.create({"a": 1, "b": {"c": "${nowhere}"}})
    with pytest.raises(UserError, match=r"cannot resolve \$\{nowhere\} at the key b\.c"):
        captured(config)
    assert captured(config, ignore=["b.c"])["a"] == 1


def test_both_sides_of_a_legacy_check_are_resolved(project):
    source = """
        from omegaconf import OmegaConf

        def a_config():
            return OmegaConf.create({"seq": 8, "tokens": "${seq}"})

        def legacy(case):
            return OmegaConf.create({"seq": "${tokens}", "tokens": 8})
        """
    project.write("recipes.py", source)
    suite = 'modules = ["recipes"]\nlegacy = "recipes:legacy"\ngoldens = "none"'
    project.settings(
        'pythonpath = ["."]', "[recipes.a]", suite, "[recipes.b]", suite, "resolve = true"
    )
    statuses = {result["suite"]: result["status"] for result in project.gate().results("legacy")}
    assert statuses == {"a": "mismatched", "b": "passed"}
