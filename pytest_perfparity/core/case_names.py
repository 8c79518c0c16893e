"""Split a case's name into fields with a pattern like `{model}_{gpus}gpu[_{variant}]_config`."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import combinations

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.wording import closest_match, comma_list

Fields = dict[str, str | int | None]
#: Looser regular expressions for some tokens of a pattern, by the position of the token.
_Relaxation = dict[int, str]

# A token is a `{field}`, a single bracket or brace, or a stretch of literal text.
_TOKEN = re.compile(r"\{[^{}]*\}|[\[\]{}]|[^\[\]{}]+")
# The `^` at the start of a regular expression, or an unescaped `$` at its end.
_ANCHOR = re.compile(r"^\^|(?<!\\)\$$")
_ONE_WORD = r"[^_]*?"
_ANYTHING = r".+?"
# Literal text that is up to this many characters too long or too short counts as a typo.
_TYPO_LENGTH = 2


def matches_any(name: str, globs: Iterable[str]) -> bool:
    """Return whether the name matches a glob or equals one, as a name with brackets may."""
    return any(name == glob or fnmatchcase(name, glob) for glob in globs)


@dataclass(frozen=True)
class FieldRule:
    """The values that one field of a name may have. By default, any text is allowed."""

    choices: tuple[str, ...] = ()
    integer: bool = False
    regex: str = ""

    @property
    def is_free_text(self) -> bool:
        return not (self.choices or self.integer or self.regex)

    def pattern(self) -> str:
        """Return the regular expression for the field."""
        if self.choices:
            longest_first = sorted(self.choices, key=len, reverse=True)
            return "|".join(map(re.escape, longest_first))
        if self.integer:
            return "[0-9]+"
        return _ANCHOR.sub("", self.regex) or _ANYTHING

    def explain_mismatch(self, field: str, text: str) -> str:
        """Say why this text is not a valid value of the field."""
        if self.choices:
            closest = closest_match(text, self.choices)
            return (
                f"{field} is {text!r}; did you mean {closest!r}? "
                f"Otherwise add it to `fields`: {comma_list(self.choices, limit=12)}"
            )
        if self.integer:
            return f"{field} is {text!r} and must be a whole number"
        if self.regex:
            return f"{field} is {text!r} and must match {self.regex}"
        return f"{field} is {text!r} and must not be empty"


class NameGrammar:
    """A `name_pattern` with the rules for its fields. Square brackets mark optional parts."""

    def __init__(self, pattern: str, rules: Mapping[str, FieldRule]) -> None:
        self.pattern = pattern
        self._tokens: list[str] = _TOKEN.findall(pattern)
        _check_syntax(self._tokens)
        self._field_at = _fields_by_position(self._tokens)
        self._rules = {field: rules.get(field, FieldRule()) for field in self._field_at.values()}
        self.field_names = tuple(self._rules)
        unknown = [field for field in rules if field not in self._rules]
        if unknown:
            raise UserError(
                f"has no {{{unknown[0]}}}, which `fields` lists; "
                f"its fields are {comma_list(self._rules)}"
            )
        try:
            self._regex = self._compile(relaxation={})
        except re.error as error:
            raise UserError(f"its fields do not make one regular expression: {error}") from None

    def parse(self, name: str) -> Fields:
        """Return the fields of the name, or raise an error that says which part is wrong."""
        match = self._regex.fullmatch(name)
        if not match:
            raise UserError(self._diagnose(name))
        fields: Fields = {}
        for position, field in self._field_at.items():
            text = match[_group_name(position)]
            if text and self._rules[field].integer:
                fields[field] = int(text)
            else:
                fields[field] = text
        return fields

    def _compile(self, relaxation: _Relaxation) -> re.Pattern[str]:
        parts = []
        for position, token in enumerate(self._tokens):
            if token == "[":
                parts.append("(?:")
            elif token == "]":
                parts.append(")?")
            else:
                regex = relaxation.get(position, self._exact_regex(position))
                parts.append(f"(?P<{_group_name(position)}>{regex})")
        return re.compile("".join(parts), re.DOTALL)

    def _exact_regex(self, position: int) -> str:
        if position in self._field_at:
            return self._rules[self._field_at[position]].pattern()
        return re.escape(self._tokens[position])

    def _diagnose(self, name: str) -> str:
        """Find the fewest tokens that must be relaxed for the name to match, and report those."""
        for relaxation in self._relaxations():
            match = self._compile(relaxation).fullmatch(name)
            if not match:
                continue
            texts = {position: match[_group_name(position)] for position in relaxation}
            if None in texts.values():  # It is in an optional part that the name does not have.
                continue
            reasons = [self._explain_mismatch(position, text) for position, text in texts.items()]
            return "; ".join(reasons)
        return f"it does not have the form {self.pattern}"

    def _relaxations(self) -> Iterator[_Relaxation]:
        """Yield the ways to loosen the pattern, starting with the most likely mistake."""
        restricted = []
        for position, field in self._field_at.items():
            if not self._rules[field].is_free_text:
                restricted.append(position)

        # One or two fields have a wrong word.
        for count in (1, 2):
            for positions in combinations(restricted, count):
                yield dict.fromkeys(positions, _ONE_WORD)

        # The literal text has a typo.
        for position, token in enumerate(self._tokens):
            if position not in self._field_at and token not in ("[", "]"):
                shortest = max(len(token) - _TYPO_LENGTH, 1)
                longest = len(token) + _TYPO_LENGTH
                yield {position: f".{{{shortest},{longest}}}?"}

        # One field has a wrong value of several words.
        for position in restricted:
            yield {position: _ANYTHING}

    def _explain_mismatch(self, position: int, text: str) -> str:
        if position in self._field_at:
            field = self._field_at[position]
            return self._rules[field].explain_mismatch(field, text)
        return f"it has {text!r} where {self.pattern} has {self._tokens[position]!r}"


def _check_syntax(tokens: list[str]) -> None:
    open_brackets = 0
    for token in tokens:
        if token == "[":
            open_brackets += 1
        elif token == "]":
            open_brackets -= 1
        is_bad_field = token.startswith("{") and not token[1:-1].isidentifier()
        if open_brackets < 0 or token == "}" or is_bad_field:
            raise UserError(
                f"has a stray {token!r}; write fields as {{name}} and optional parts as [...]"
            )
    if open_brackets:
        raise UserError("has a '[' that is never closed")


def _fields_by_position(tokens: list[str]) -> dict[int, str]:
    fields: dict[int, str] = {}
    for position, token in enumerate(tokens):
        if not token.startswith("{"):
            continue
        field = token[1:-1]
        if field in fields.values():
            raise UserError(f"names the field {token} twice; rename one")
        fields[position] = field
    return fields


def _group_name(position: int) -> str:
    return f"t{position}"
