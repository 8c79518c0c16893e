"""The built-in rule `no_stray_attributes`."""

from argparse import Namespace
from collections import deque
from dataclasses import InitVar, dataclass, field
from functools import cached_property, partial
from types import MappingProxyType

import attrs
import fiddle
import pydantic
import pytest
from omegaconf import OmegaConf

from pytest_perfparity.rules import no_stray_attributes
from pytest_perfparity.suites.recipes.rule_runner import run_rule


@dataclass
class Section:
    seed: InitVar[int] = 0
    num_layers: int = 1

    @property
    def size(self):
        return self._size

    @size.setter
    def size(self, value):
        self._size = value

    @cached_property
    def derived(self):
        return 1

    def recompute(self):
        self.num_layers = 2


@dataclass
class Config:
    stages: list = field(default_factory=lambda: [Section()])
    overlap: bool = False


def test_only_undeclared_attributes_are_reported_with_a_suggestion():
    config = Config()
    section = config.stages[0]
    section.size = section.derived
    section.seed = 1
    assert list(no_stray_attributes(config)) == []

    section.num_layer = 2
    section.overlap = True
    section.unheard_of = config  # This also makes a cycle.
    assert dict(no_stray_attributes(config)) == {
        "stages[0].num_layer": (
            "Section has no field 'num_layer'; did you mean stages[0].num_layers?"
        ),
        "stages[0].overlap": "Section has no field 'overlap'; did you mean overlap?",
        "stages[0].unheard_of": "Section has no field 'unheard_of'",
    }


def test_a_value_that_hides_a_method_is_stray_even_inside_a_partial():
    section = Section()
    section.recompute = True
    config = partial(print, model=section)

    paths = [path for path, _ in no_stray_attributes(config)]

    assert paths == ["keywords.model.recompute"]


@attrs.define(slots=False)
class AttrsSection:
    num_layers: int = 1


@attrs.define
class SlottedHolder:
    model: object


class PydanticSection(pydantic.BaseModel):
    num_layers: int = 1


class OpenPydanticSection(pydantic.BaseModel, extra="allow"):
    num_layers: int = 1


def misspelt(section):
    section.num_layer = 2
    return section


@pytest.mark.parametrize(
    "section",
    [misspelt(AttrsSection()), PydanticSection().model_copy(update={"num_layer": 2})],
    ids=["attrs", "pydantic"],
)
def test_other_classes_that_declare_their_fields_are_inspected(section):
    [(path, message)] = no_stray_attributes(section)

    assert path == "num_layer"
    assert message.endswith("has no field 'num_layer'; did you mean num_layers?")


@pytest.mark.parametrize(
    ("wrap", "path"),
    [
        (lambda section: {"model": [section]}, "model[0].num_layer"),
        (lambda section: MappingProxyType({"model": section}), "model.num_layer"),
        (lambda section: Namespace(model=deque([section])), "model[0].num_layer"),
        (SlottedHolder, "model.num_layer"),
    ],
)
def test_sections_are_found_inside_any_container(wrap, path):
    config = wrap(misspelt(Section()))
    assert list(dict(no_stray_attributes(config))) == [path]


@pytest.mark.parametrize(
    "config",
    [
        {"lrr": 2},
        Namespace(lrr=2),
        OmegaConf.create({"lrr": "${missing}"}),
        fiddle.Config(Section, num_layers=2),
        OpenPydanticSection(lrr=2),
    ],
    ids=lambda config: type(config).__name__,
)
def test_it_skips_a_config_in_which_nothing_declares_fields(config):
    with pytest.raises(pytest.skip.Exception, match="nothing to inspect"):
        run_rule(no_stray_attributes, config, case=None)


def test_a_rule_that_calls_it_still_checks_the_rest():
    def rule(config, case):
        yield from no_stray_attributes(config)
        yield "lr", "is too high"

    verdict = run_rule(rule, {"lr": 2}, case=None)

    assert [difference.path for difference in verdict.differences] == ["lr"]


def test_outside_the_gate_it_warns_that_it_inspected_nothing():
    with pytest.warns(UserWarning, match="nothing to inspect"):
        assert list(no_stray_attributes({"lr": 2})) == []


def test_a_suite_of_plain_dicts_does_not_pass_the_rule(project):
    project.recipes(
        'rules = ["pytest_perfparity.rules:no_stray_attributes"]',
        source="def a_8gpu_h100_config(): return {'lrr': 2}",
    )

    run = project.update()

    run.assert_exit(1, "this dict holds no dataclass", "skipped every case")
