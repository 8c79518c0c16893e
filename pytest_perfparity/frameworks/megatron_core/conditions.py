"""The terms in which `option_table.py` is written: conditions on options, and rules about them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from pytest_perfparity.frameworks.megatron_core.option_values import OptionValues
from pytest_perfparity.training.job import Unknown
from pytest_perfparity.training.rules.findings import Finding, Findings


@dataclass(frozen=True)
class Condition:
    """Something that is true or false of one option."""

    key: str
    test: Callable[[Any], bool]
    #: How a message says it. It may use the option's `{path}` and `{value}`, and `{choices}`.
    text: str = "{path}"
    choices: tuple[object, ...] = ()

    def holds(self, options: OptionValues) -> bool:
        value = options[self.key]
        try:
            return self.test(value)
        except TypeError:
            raise Unknown(f"{options.path_of(self.key)} has a value of the wrong type") from None

    def describe(self, options: OptionValues) -> str:
        """Name the choices that the recipe made, or all of them if it made none."""
        value = options[self.key]
        values = value if isinstance(value, list) else [value]
        chosen = [choice for choice in self.choices if choice in values]
        choices = " or ".join(str(choice) for choice in chosen or self.choices)
        return self.text.format(path=options.name_of(self.key), value=value, choices=choices)


def on(key: str) -> Condition:
    return Condition(key, bool)


def given(key: str) -> Condition:
    """The option has a value, which may be 0."""
    return Condition(key, lambda value: value is not None)


def equals(key: str, *choices: object) -> Condition:
    return Condition(key, lambda value: value in choices, "{path} = {choices}", choices)


def above(key: str, limit: int) -> Condition:
    return Condition(key, lambda value: (value or 0) > limit, f"{{path}} above {limit}")


def lists(key: str, *members: str) -> Condition:
    """The option's list has any of these members."""

    def test(value: Any) -> bool:
        return any(member in (value or ()) for member in members)

    return Condition(key, test, "{choices} in {path}", members)


def unless(condition: Condition) -> Condition:
    def test(value: Any) -> bool:
        return not condition.test(value)

    return replace(condition, test=test, text=f"no {condition.text}")


@dataclass(frozen=True)
class Needs:
    """The subject needs one of the other conditions. A finding is at the subject's path."""

    subject: Condition
    any_of: tuple[Condition, ...]
    when: tuple[Condition, ...]

    def __call__(self, options: OptionValues) -> Findings:
        if not _all_hold(options, self.subject, *self.when):
            return
        if not any(condition.holds(options) for condition in self.any_of):
            needed = " or ".join(condition.describe(options) for condition in self.any_of)
            yield _finding(options, self.subject, f"needs {needed}", self.when)


@dataclass(frozen=True)
class Excludes:
    """The subject excludes each of the other conditions. A finding is at the subject's path."""

    subject: Condition
    each_of: tuple[Condition, ...]
    when: tuple[Condition, ...]

    def __call__(self, options: OptionValues) -> Findings:
        if not _all_hold(options, self.subject, *self.when):
            return
        for condition in self.each_of:
            if condition.holds(options):
                problem = f"cannot be combined with {condition.describe(options)}"
                yield _finding(options, self.subject, problem, self.when)


def needs(subject: Condition, *any_of: Condition, when: tuple[Condition, ...] = ()) -> Needs:
    return Needs(subject, any_of, when)


def excludes(subject: Condition, *each_of: Condition, when: tuple[Condition, ...] = ()) -> Excludes:
    return Excludes(subject, each_of, when)


def _all_hold(options: OptionValues, *conditions: Condition) -> bool:
    return all(condition.holds(options) for condition in conditions)


def _finding(
    options: OptionValues, subject: Condition, problem: str, when: tuple[Condition, ...]
) -> Finding:
    message = f"{subject.describe(options)} {problem}"
    if when:
        circumstances = " and ".join(condition.describe(options) for condition in when)
        message = f"with {circumstances}, {message}"
    return Finding(options.path_of(subject.key), message)
