"""YAML, read strictly: no code runs, no key is dropped, no number is misread.

It loads PyYAML, so the gate imports it only where it has a document to parse.
"""

import re
from pathlib import Path
from typing import Any

import yaml

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.strict_json import load_json
from pytest_perfparity.core.files.text import read_text

#: Real configs nest about 10 deep and hold about 1,000 values.
DEEPEST_DOCUMENT = 220
MOST_VALUES = 2_000_000

_TAG = "tag:yaml.org,2002:"
_NUMBERS = {
    # YAML 1.1 would read 1e-5 as text, 010 as 8 and 12:30 as 750. Here the first is a number, the others text.
    "int": r"[-+]?(?:0|[1-9][0-9_]*|0x[0-9a-fA-F][0-9a-fA-F_]*|0b[01][01_]*)",
    "float": r"[-+]?(?:(?:[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)(?:[eE][-+]?[0-9]+)?|[0-9][0-9_]*[eE][-+]?[0-9]+"
    r"|\.(?:inf|Inf|INF))|\.(?:nan|NaN|NAN)",
}
_SafeLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class StrictLoader(_SafeLoader):  # type: ignore[misc]
    yaml_implicit_resolvers = {  # noqa: RUF012 (PyYAML's own class-level table)
        first: [
            (tag, pattern) for tag, pattern in resolvers if tag.endswith(("bool", "null", "merge"))
        ]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.Node, deep: bool = False) -> Any:
        if isinstance(node, yaml.MappingNode):
            seen = set()
            for key_node, _ in node.value:
                if isinstance(key_node, yaml.ScalarNode) and key_node.tag != _TAG + "merge":
                    key = self.construct_object(key_node)
                    if key in seen:
                        raise _refusal(f"duplicate key {key!r}; keep one of the two", key_node)
                    seen.add(key)
        return super().construct_mapping(node, deep)

    def construct_undefined(self, node: yaml.Node) -> Any:
        raise _refusal(f"the tag {node.tag.replace(_TAG, '!!')} is not plain data; remove it", node)


StrictLoader.add_constructor(None, StrictLoader.construct_undefined)
# yaml.dump writes a tuple so. It is data, unlike the other python tags.
StrictLoader.add_constructor(
    _TAG + "python/tuple", lambda loader, node: tuple(loader.construct_sequence(node, True))
)
for _kind, _pattern in _NUMBERS.items():
    StrictLoader.add_implicit_resolver(
        _TAG + _kind, re.compile(f"(?:{_pattern})$"), list("-+.0123456789")
    )


def read_document(path: Path, label: str) -> Any:
    text = read_text(path, label)
    return load_json(text, label) if path.suffix.lower() == ".json" else load_yaml(text, label)


def load_yaml(text: str, label: str) -> Any:
    try:
        _check_limits(text, label)
        return yaml.load(text, StrictLoader)
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        cause = " ".join(filter(None, (error.context, error.problem)))
        raise UserError(f"{label}{line}: is not valid YAML: {cause}") from None
    except (yaml.YAMLError, ValueError, LookupError, TypeError, AttributeError) as error:
        # The last four come from explicit tags on the wrong text, such as `!!int x`.
        raise UserError(f"{label}: is not valid YAML: {str(error).partition(chr(10))[0]}") from None


def _check_limits(text: str, label: str) -> None:
    """Measure the document from its events: libyaml overflows the stack on deep nesting."""
    anchored: dict[str, tuple[int, int]] = {}  # size and height
    open_nodes: list[list[Any]] = []  # anchor, values before it, height so far
    values = 0
    for event in yaml.parse(text, StrictLoader):
        height = 0
        if isinstance(event, yaml.ScalarEvent):
            values += 1
            if event.anchor:
                anchored[event.anchor] = (1, 0)
        elif isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append([event.anchor, values, 1])
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before, height = open_nodes.pop()
            anchored[anchor] = (values - before, height)
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _, _ in open_nodes):
                raise UserError(
                    f"{label}: the alias *{event.anchor} contains itself; write the value out"
                )
            size, height = anchored.get(event.anchor or "", (1, 0))
            values += size
        if height and open_nodes:
            open_nodes[-1][2] = max(open_nodes[-1][2], height + 1)
        if len(open_nodes) + height > DEEPEST_DOCUMENT:
            raise UserError(
                f"{label}: nests deeper than the limit of {DEEPEST_DOCUMENT} levels; flatten it"
            )
        if values > MOST_VALUES:
            raise UserError(
                f"{label}: expands to more than the limit of {MOST_VALUES:,} values; split it"
            )


def _refusal(problem: str, node: yaml.Node) -> yaml.MarkedYAMLError:
    return yaml.constructor.ConstructorError(None, None, problem, node.start_mark)
