"""Read YAML strictly: no code runs, no key is dropped, and no number is misread.

This module imports PyYAML, which is slow, so import it only where a document must be parsed.
"""

import re
from pathlib import Path
from typing import Any

import yaml

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.strict_json import load_json
from pytest_perfparity.core.files.text import read_text
from pytest_perfparity.core.files.yaml_characters import character_error, false_indentation
from pytest_perfparity.core.files.yaml_limits import check_limits

_TAG_PREFIX = "tag:yaml.org,2002:"
_MERGE_TAG = f"{_TAG_PREFIX}merge"

# YAML 1.1 would read 1e-5 as text, 010 as 8 and 12:30 as 750.
# With these patterns, the first is a number and the other two are text.
_INTEGER = re.compile(r"[-+]?(?:0|[1-9][0-9_]*|0x[0-9a-fA-F][0-9a-fA-F_]*|0b[01][01_]*)$")
_FLOAT = re.compile(
    r"""
    (?:
        [-+]? [0-9][0-9_]* \. [0-9_]* (?:[eE][-+]?[0-9]+)?    # 1.5 or 1.5e-5
      | [-+]? \. [0-9][0-9_]* (?:[eE][-+]?[0-9]+)?            # .5 or .5e-5
      | [-+]? [0-9][0-9_]* [eE][-+]?[0-9]+                    # 1e-5
      | [-+]? \. (?:inf|Inf|INF)
      | \. (?:nan|NaN|NAN)
    )$
    """,
    re.VERBOSE,
)
_NUMBER_FIRST_CHARACTERS = list("-+.0123456789")

# The C loader is much faster, but PyYAML may have been built without it.
_SafeLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def _standard_resolvers_to_keep() -> dict[str, list[tuple[str, re.Pattern[str]]]]:
    """Return PyYAML's rules for booleans, null and `<<`, but not those for numbers and dates."""
    kept = {}
    for first_character, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items():
        kept[first_character] = [
            (tag, pattern) for tag, pattern in resolvers if tag.endswith(("bool", "null", "merge"))
        ]
    return kept


class StrictLoader(_SafeLoader):  # type: ignore[misc]
    """A safe loader that also rejects duplicate keys, and reads numbers as people mean them."""

    yaml_implicit_resolvers = _standard_resolvers_to_keep()

    def construct_mapping(self, node: yaml.Node, deep: bool = False) -> Any:
        if isinstance(node, yaml.MappingNode):
            self._check_keys(node)
        return super().construct_mapping(node, deep)

    def construct_undefined(self, node: yaml.Node) -> Any:
        tag = node.tag.replace(_TAG_PREFIX, "!!")
        raise _error_at(node, f"the tag {tag} is not plain data; remove it")

    def construct_tuple(self, node: yaml.Node) -> tuple[Any, ...]:
        return tuple(self.construct_sequence(node, deep=True))

    def _check_keys(self, node: yaml.MappingNode) -> None:
        seen = set()
        for key_node, _ in node.value:
            if not isinstance(key_node, yaml.ScalarNode) or key_node.tag == _MERGE_TAG:
                continue
            problem = false_indentation(key_node)
            if problem:
                raise _error_at(key_node, problem)
            key = self.construct_object(key_node)
            if key in seen:
                raise _error_at(key_node, f"duplicate key {key!r}; keep one of the two")
            seen.add(key)


StrictLoader.add_constructor(None, StrictLoader.construct_undefined)
# `yaml.dump` gives a tuple this tag. Unlike the other Python tags, it is plain data.
StrictLoader.add_constructor(f"{_TAG_PREFIX}python/tuple", StrictLoader.construct_tuple)
StrictLoader.add_implicit_resolver(f"{_TAG_PREFIX}int", _INTEGER, _NUMBER_FIRST_CHARACTERS)
StrictLoader.add_implicit_resolver(f"{_TAG_PREFIX}float", _FLOAT, _NUMBER_FIRST_CHARACTERS)


def read_document(path: Path, label: str) -> Any:
    """Read a `.json` file as JSON, and any other file as YAML."""
    text = read_text(path, label)
    if path.suffix.lower() == ".json":
        return load_json(text, label)
    return load_yaml(text, label)


def load_yaml(text: str, label: str) -> Any:
    """Parse YAML. An error message starts with the label."""
    try:
        check_limits(yaml.parse(text, StrictLoader), label)
        return yaml.load(text, StrictLoader)
    except (yaml.YAMLError, ValueError, LookupError, TypeError, AttributeError) as error:
        # The built-in exceptions come from a tag on the wrong kind of text, such as `!!int x`.
        raise yaml_error(text, label, error) from None


def yaml_error(text: str, label: str, error: Exception) -> UserError:
    """Return the error to raise when PyYAML has failed on this text."""
    about_character = character_error(text, label, error, StrictLoader)
    if about_character is not None:
        return about_character

    place = label
    cause = str(error).partition("\n")[0]
    if isinstance(error, yaml.MarkedYAMLError):
        if error.problem_mark:
            place += f":{error.problem_mark.line + 1}"
        cause = " ".join(part for part in (error.context, error.problem) if part)
    return UserError(f"{place}: is not valid YAML: {cause}")


def _error_at(node: yaml.Node, problem: str) -> yaml.MarkedYAMLError:
    return yaml.constructor.ConstructorError(problem=problem, problem_mark=node.start_mark)
