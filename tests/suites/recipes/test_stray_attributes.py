"""The built-in rule `no_stray_attributes`."""

from dataclasses import InitVar, dataclass, field
from functools import cached_property, partial

from pytest_perfparity.rules import no_stray_attributes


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
