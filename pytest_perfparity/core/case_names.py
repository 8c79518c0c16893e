"""The grammar of case names: `{model}_{gpus}gpu[_{variant}]_config`."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import combinations

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.wording import closest_match, comma_list

Fields = dict[str, str | int | None]

_TOKEN = re.compile(r"\{[^{}]*\}|[\[\]{}]|[^\[\]{}]+")
_ONE_WORD = r"[^_]*?"
_ANYTHING = r".+?"


def matches_any(name: str, globs: Iterable[str]) -> bool:
    return any(name == glob or fnmatchcase(name, glob) for glob in globs)


@dataclass(frozen=True)
class FieldRule:
    """What one field of a name may be. With nothing set it is free text."""

    choices: tuple[str, ...] = ()
    integer: bool = False
    regex: str = ""

    def pattern(self) -> str:
        if self.choices:
            return "|".join(map(re.escape, sorted(self.choices, key=len, reverse=True)))
        if self.integer:
            return "[0-9]+"
        return re.sub(r"^\^|(?<!\\)\$$", "", self.regex) or _ANYTHING

    def complaint(self, field: str, text: str) -> str:
        if self.choices:
            choices = comma_list(self.choices, 12)
            return f"{field} is {text!r}; did you mean {closest_match(text, self.choices)!r}? Else add it to `fields`: {choices}"
        wanted = (
            "be a whole number"
            if self.integer
            else f"match {self.regex}"
            if self.regex
            else "not be empty"
        )
        return f"{field} is {text!r} and must {wanted}"


class NameGrammar:
    def __init__(self, pattern: str, rules: Mapping[str, FieldRule]) -> None:
        self.pattern = pattern
        self._tokens: list[str] = _TOKEN.findall(pattern)
        self._field_at = {n: token[1:-1] for n, token in enumerate(self._tokens) if token[0] == "{"}
        self._check_syntax()
        self._rules = {field: rules.get(field, FieldRule()) for field in self._field_at.values()}
        for field in rules.keys() - self._rules.keys():
            raise UserError(
                f"has no {{{field}}}, which `fields` lists; its fields are {comma_list(self._rules)}"
            )
        try:
            self._regex = self._compile({})
        except re.error as error:
            raise UserError(f"its fields do not make one regular expression: {error}") from None

    def parse(self, name: str) -> Fields:
        found = self._regex.fullmatch(name)
        if not found:
            raise UserError(self._diagnose(name))
        fields: Fields = {}
        for position, field in self._field_at.items():
            text = found[f"t{position}"]
            fields[field] = int(text) if text and self._rules[field].integer else text
        return fields

    def _check_syntax(self) -> None:
        depth = 0
        for token in self._tokens:
            depth += (token == "[") - (token == "]")
            if depth < 0 or token == "}" or (token[0] == "{" and not token[1:-1].isidentifier()):
                raise UserError(
                    f"has a stray {token!r}; write fields as {{name}} and optional parts as [...]"
                )
        if depth:
            raise UserError("has a '[' that is never closed")
        fields = list(self._field_at.values())
        for field in {field for field in fields if fields.count(field) > 1}:
            raise UserError(f"names the field {{{field}}} twice; rename one")

    def _compile(self, relaxed: Mapping[int, str]) -> re.Pattern[str]:
        parts = []
        for position, token in enumerate(self._tokens):
            if token in "[]":
                parts.append("(?:" if token == "[" else ")?")
            else:
                field = self._field_at.get(position)
                exact = self._rules[field].pattern() if field else re.escape(token)
                parts.append(f"(?P<t{position}>{relaxed.get(position, exact)})")
        return re.compile("".join(parts), re.DOTALL)

    def _diagnose(self, name: str) -> str:
        """Find the fewest parts of the pattern that must give way for the name to fit, and blame those."""
        for relaxed in self._relaxations():
            found = self._compile(relaxed).fullmatch(name)
            if found and all(found[f"t{position}"] is not None for position in relaxed):
                return "; ".join(
                    self._complaint(position, found[f"t{position}"]) for position in relaxed
                )
        return f"it does not have the form {self.pattern}"

    def _relaxations(self) -> Iterator[dict[int, str]]:
        fields = [n for n, field in self._field_at.items() if self._rules[field] != FieldRule()]
        for size in (1, 2):
            for positions in combinations(fields, size):
                yield dict.fromkeys(positions, _ONE_WORD)
        for position, token in enumerate(self._tokens):
            if position not in self._field_at and token not in "[]":
                yield {position: f".{{{max(len(token) - 2, 1)},{len(token) + 2}}}?"}
        for position in fields:
            yield {position: _ANYTHING}

    def _complaint(self, position: int, text: str) -> str:
        if field := self._field_at.get(position):
            return self._rules[field].complaint(field, text)
        return f"it has {text!r} where {self.pattern} has {self._tokens[position]!r}"
