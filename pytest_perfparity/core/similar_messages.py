"""Groups messages that differ only in names, such as `KeyError: 'llama'` and `KeyError: 'qwen'`.

A name is recognised by its form alone. This decides only how errors are shown, never a verdict.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

_WORD = r"[\w/~@+-]+(?:\.[\w/~@+-]+)*(?::\d+)?"
_QUOTED_WORD = r"""(?<!\w)(?:'[^\s']{1,200}'|"[^\s"]{1,200}"|`[^\s`]{1,200}`)"""
_TOKEN = re.compile(f"{_QUOTED_WORD}|{_WORD}")
_LETTER = re.compile(r"[^\W\d]")


@dataclass(frozen=True)
class SimilarMessages:
    """Messages with the same text between their names."""

    #: The names in each message, by the message, in the order in which they were given.
    names: Mapping[str, list[str]]

    @property
    def messages(self) -> list[str]:
        return list(self.names)

    def differing_names(self, message: str) -> list[str]:
        """Return the names in which this message differs from the first."""
        first_names = next(iter(self.names.values()))
        differing = []
        for first_name, name in zip(first_names, self.names[message], strict=True):
            if name != first_name and name not in differing:
                differing.append(name)
        return differing


def group_similar(messages: Mapping[str, Collection[str]]) -> list[SimilarMessages]:
    """Group messages. Each comes with the plain words that are known to be names in it."""
    groups: dict[tuple[str, ...], dict[str, list[str]]] = {}
    for message, known_names in messages.items():
        texts, names = _split(message, known_names)
        groups.setdefault(texts, {})[message] = names
    return [SimilarMessages(names) for names in groups.values()]


def _split(message: str, known_names: Collection[str]) -> tuple[tuple[str, ...], list[str]]:
    """Return the text around the names, and the names."""
    texts = []
    names = []
    position = 0
    for token in _TOKEN.finditer(message):
        if token[0] in known_names or _has_the_form_of_a_name(token[0]):
            texts.append(message[position : token.start()])
            names.append(token[0])
            position = token.end()
    texts.append(message[position:])
    return tuple(texts), names


def _has_the_form_of_a_name(token: str) -> bool:
    """Return True for a quoted word, a path, a hub id or a dotted name, but not for a number."""
    if token[0] in "'\"`":
        return True
    if "/" in token:
        return _LETTER.search(token) is not None
    return "." in token and _LETTER.search(token.rpartition(".")[2][:1]) is not None
