"""What counts as a secret, and how secrets are kept out of goldens, reports and messages."""

import fnmatch
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, quote_plus

from pytest_perfparity.core.environment import raw_environment

REDACTED = "<redacted>"

# `*_token` is not here: a tokenizer's pad_token and eos_token are settings that must be compared.
SECRET_KEYS = (
    "*password*",
    "*passwd*",
    "*secret*",
    "authorization",
    "token",
    "*api_key",
    "*api_keys",
    "*apikey",
    "*access_key",
    "*private_key",
    "wandb_key",
    "*hf_token",
    "*hub_token",
    "*huggingface_token",
    "*github_token",
    "gh_token",
    "*gitlab_token",
    "*access_token",
    "*api_token",
    "*auth_token",
    "*bearer_token",
    "*job_token",
    "*refresh_token",
    "*session_token",
)

# A variable such as USE_SECRETS=1 must not redact every "1" in a config.
SHORTEST_SECRET = 6

# The query parameters that carry the signature of a signed URL.
_URL_SIGNATURE_KEYS = ("sig", "signature", "x_amz_signature", "x_goog_signature")

# This leaves the container in `abfss://container@account` alone, because it is not a secret.
_URL_CREDENTIALS = re.compile(
    r"""
    (?: (?<=://) | (?<=\w\w:/) )        # After the scheme, where a `Path` keeps only one slash,
    [^\s/:]* :                          # a user
    (?: [^\s/]+ | (?!\d+/)[^\s@]+ )     # and a password, which may have a slash (not `host:80/@x`),
    (?= @ (?!sha256:) )                 # before an @ (not `image:tag@sha256:`).
    |
    (?: (?<=https://) | (?<=http://) )  # Or, only over HTTP,
    [^\s/?\#]+ (?=@)                    # a token on its own.
    """,
    re.VERBOSE,
)

# pytest shortens a long string to `head...tail`.
_SHORTENED_STRING = re.compile(r"""(?<![^\s'"])([^\s'"]*?)\.\.\.([^\s'"]*)""")


@dataclass(frozen=True)
class _AssignmentSyntax:
    """One way in which text gives a value to a key."""

    #: Matches up to the value. A value that starts with `$` only names a variable, so it is safe.
    start: re.Pattern[str]
    value: re.Pattern[str]


# `?api_key=x`, `--hf_token=x` and `WANDB_API_KEY=x`. The value ends where the next setting begins,
# as in `HF_TOKEN=x;TP=2`, because that setting must still be compared.
_UNQUOTED_ASSIGNMENT = _AssignmentSyntax(
    start=re.compile(r"""(?<![^\s?&;,="'])(?P<key>[\w.-]+)=(?![$<])"""),
    value=re.compile(r"""(?:(?![;,][\w.-]+=)[^&#\s'"])+"""),
)
# `"api_key": "x"` and `token='x'`, as in JSON, a repr or source code.
_QUOTED_ASSIGNMENT = _AssignmentSyntax(
    start=re.compile(r"""(?<![\w-])(?P<key>[\w-]+)['"]?\s*[=:]\s*['"](?![$<])"""),
    value=re.compile(r"""[^'"]+"""),
)


class Secrets:
    """Recognises secrets by their key, and redacts their values."""

    def __init__(self, more_keys: Iterable[str] = ()) -> None:
        """Treat the globs in `more_keys` as secret too.

        For a path such as `logger.run_id`, the last key is secret wherever it appears.
        """
        globs = list(SECRET_KEYS)
        for glob in more_keys:
            globs.append(glob)
            last_key = _last_key(glob)
            if last_key:
                globs.append(last_key)
        patterns = [fnmatch.translate(_normalize_key(glob)) for glob in globs]
        self._key_pattern = re.compile("|".join(patterns))
        self._is_secret_cache: dict[str, bool] = {}
        self._remembered: set[str] = set()
        self._all_variable_names: tuple[object, ...] = ()
        self._secret_variable_names: list[str] = []

    def is_secret_key(self, key: str) -> bool:
        if key not in self._is_secret_cache:
            match = self._key_pattern.match(_normalize_key(key))
            self._is_secret_cache[key] = match is not None
        return self._is_secret_cache[key]

    def remember(self, value: str) -> None:
        """Record a secret found in a config, so that no later message shows it."""
        if len(value) >= SHORTEST_SECRET:
            self._remembered.add(value)
            self._remembered.add(repr(value)[1:-1])  # A repr escapes some characters.

    def in_environment(self) -> tuple[str, ...]:
        """Return the values of secret environment variables, both plain and URL-encoded."""
        values = set()
        for name in self._secret_variables():
            value = os.environ[name]
            if len(value) >= SHORTEST_SECRET:
                encoded = os.fsencode(value)
                values.update([value, quote(encoded, safe=""), quote_plus(encoded)])
        return _longest_first(values)

    def after_secret_flags(self, items: Sequence[object]) -> list[int]:
        """Return the indexes of the secrets in a command line such as `["--hf_token", "x"]`."""
        flags = {}
        for index, item in enumerate(items):
            if type(item) is str and item.startswith("--"):
                flags[index] = item
        indexes = []
        for index, flag in flags.items():
            value_follows = "=" not in flag and index + 1 not in flags
            if value_follows and self.is_secret_key(flag):
                indexes.append(index + 1)
        return indexes

    def hide(self, text: str, values: Iterable[str]) -> str:
        """Redact these values, credentials in URLs, and whatever is assigned to a secret key."""
        for value in values:
            text = text.replace(value, REDACTED)
        # This runs on every string of every config, so substring tests guard the slow patterns.
        if ":/" in text:
            text = _URL_CREDENTIALS.sub(REDACTED, text)
        if "=" in text:
            text = self._hide_assigned(text, _UNQUOTED_ASSIGNMENT)
        if "'" in text or '"' in text:
            text = self._hide_assigned(text, _QUOTED_ASSIGNMENT)
        return text

    def hide_in_tree(self, tree: Any, values: Iterable[str]) -> Any:
        """Return a copy of the tree with `hide` applied to each string value."""
        if type(tree) is dict:
            return {key: self.hide_in_tree(member, values) for key, member in tree.items()}
        if type(tree) is list:
            return [self.hide_in_tree(item, values) for item in tree]
        if type(tree) is str:
            return self.hide(tree, values)
        return tree

    def scrub(self, message: str) -> str:
        """Redact every known secret from a message, which may contain the repr of a config."""
        if not message:
            return message
        values = _longest_first(self._remembered.union(self.in_environment()))
        message = self.hide(message, values)
        if "..." in message:
            message = _hide_shortened(message, values)
        return message

    def _secret_variables(self) -> list[str]:
        """Return the names of secret variables, cached until a variable is added or removed."""
        names = tuple(raw_environment())
        if names != self._all_variable_names:
            self._secret_variable_names = [name for name in os.environ if self.is_secret_key(name)]
            self._all_variable_names = names
        return self._secret_variable_names

    def _hide_assigned(self, text: str, syntax: _AssignmentSyntax) -> str:
        """Redact the values of secret keys.

        Other values are searched too, because they may contain an assignment: `--env=HF_TOKEN=x`.
        """
        parts = []
        copied_up_to = 0
        for assignment in syntax.start.finditer(text):
            if assignment.start() < copied_up_to:  # It is inside a value that was just redacted.
                continue
            key = assignment["key"].rpartition(".")[2]
            is_secret = self.is_secret_key(key) or _normalize_key(key) in _URL_SIGNATURE_KEYS
            if not is_secret:
                continue
            secret = syntax.value.match(text, assignment.end())
            if secret:
                parts.append(text[copied_up_to : secret.start()])
                parts.append(REDACTED)
                copied_up_to = secret.end()
        parts.append(text[copied_up_to:])
        return "".join(parts)


def _hide_shortened(message: str, values: Sequence[str]) -> str:
    """Redact each `head...tail` that shows the two ends of one of these values."""

    def redact_if_secret(match: re.Match[str]) -> str:
        head, tail = match.groups()
        if len(head) + len(tail) < SHORTEST_SECRET:
            return match[0]
        for value in values:
            if value.startswith(head) and value.endswith(tail):
                return REDACTED
        return match[0]

    return _SHORTENED_STRING.sub(redact_if_secret, message)


def _last_key(glob: str) -> str:
    """Return `run_id` for both `logger.run_id` and `logger.run_id.*`."""
    without_wildcards = re.sub(r"(\.\*+)+$", "", glob)
    return without_wildcards.rpartition(".")[2]


def _normalize_key(key: str) -> str:
    """Give `HF_TOKEN`, `--hf-token` and `_hf_token` the same spelling."""
    return key.lower().replace("-", "_").lstrip("_")


def _longest_first(values: Iterable[str]) -> tuple[str, ...]:
    """Sort secrets so that one that contains another is redacted whole."""
    return tuple(sorted(values, key=lambda value: (-len(value), value)))
