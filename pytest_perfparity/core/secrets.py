"""What counts as a secret, and how it is kept out of goldens, reports and messages."""

import os
import re
from collections.abc import Iterable, Sequence
from fnmatch import translate
from typing import Any
from urllib.parse import quote, quote_plus

from pytest_perfparity.core.environment import raw_environment

REDACTED = "<redacted>"

# No `*_token`: a tokenizer's pad_token and eos_token are settings that must be compared.
SECRET_KEYS = (
    *("*password*", "*passwd*", "*secret*", "authorization", "token"),
    *("*api_key", "*api_keys", "*apikey", "*access_key", "*private_key", "wandb_key"),
    *(
        "*hf_token",
        "*hub_token",
        "*huggingface_token",
        "*github_token",
        "gh_token",
        "*gitlab_token",
    ),
    *("*access_token", "*api_token", "*auth_token", "*bearer_token", "*job_token"),
    *("*refresh_token", "*session_token"),
)

# A variable such as USE_SECRETS=1 must not blank every "1" in a config.
SHORTEST_SECRET = 6

# `user:password@`, where the password may hold a slash, and over HTTP a lone token. Not `host:80/@x`,
# `image:tag@sha256:`, or the container in `abfss://container@account`. A `Path` keeps one slash of two.
_URL_CREDENTIALS = re.compile(
    r"(?:(?<=://)|(?<=\w\w:/))[^\s/:]*:(?:[^\s/]+|(?!\d+/)[^\s@]+)(?=@(?!sha256:))"
    r"|(?:(?<=https://)|(?<=http://))[^\s/?#]+(?=@)"
)
# `?api_key=x`, `--hf_token=x` and `WANDB_API_KEY=x`. A value that starts with `$` only names a variable.
# A value ends where the next setting begins, as in `HF_TOKEN=x;TP=2`, because that one must be compared.
_ARGUMENT = re.compile(r"""(?<![^\s?&;,="'])(?P<key>[\w.-]+)=(?![$<])""")
_ARGUMENT_VALUE = re.compile(r"""(?:(?![;,][\w.-]+=)[^&#\s'"])+""")
# `"api_key": "x"` and `token='x'`, as in JSON, a repr or source.
_ASSIGNMENT = re.compile(r"""(?<![\w-])(?P<key>[\w-]+)['"]?\s*[=:]\s*['"](?![$<])""")
_ASSIGNMENT_VALUE = re.compile(r"""[^'"]+""")
_URL_SIGNATURES = ("sig", "signature", "x_amz_signature", "x_goog_signature")
_ELIDED = re.compile(r"""(?<![^\s'"])([^\s'"]*?)\.\.\.([^\s'"]*)""")


class Secrets:
    def __init__(self, more_keys: Iterable[str] = ()) -> None:
        # Secrets go by their key. Of a path such as `logger.run_id`, its last key counts, wherever it stands.
        more_keys = list(more_keys)
        globs = (
            *SECRET_KEYS,
            *more_keys,
            *filter(None, (re.sub(r"(\.\*+)+$", "", g).rpartition(".")[2] for g in more_keys)),
        )
        self._key_pattern = re.compile("|".join(translate(_plain_key(glob)) for glob in globs))
        self._verdicts: dict[str, bool] = {}
        self._met: set[str] = set()
        self._variables: tuple[object, ...] = ()
        self._secret_variables: list[str] = []

    def is_secret_key(self, key: str) -> bool:
        if key not in self._verdicts:
            self._verdicts[key] = self._key_pattern.match(_plain_key(key)) is not None
        return self._verdicts[key]

    def remember(self, value: str) -> None:
        """Note a secret found in a config, so that no later message shows it."""
        if len(value) >= SHORTEST_SECRET:
            self._met.update((value, repr(value)[1:-1]))

    def in_environment(self) -> tuple[str, ...]:
        if (names := tuple(raw_environment())) != self._variables:
            self._variables, self._secret_variables = (
                names,
                list(filter(self.is_secret_key, os.environ)),
            )
        values = {os.environ[name] for name in self._secret_variables}
        values = {value for value in values if len(value) >= SHORTEST_SECRET}
        quoted = {
            form
            for value in values
            for form in (quote(os.fsencode(value), ""), quote_plus(os.fsencode(value)))
        }
        return _longest_first(values | quoted)

    def after_secret_flags(self, items: Sequence[object]) -> list[int]:
        """The places of the secrets in a command line such as `["--hf_token", "x"]`."""
        flags = [
            index for index, item in enumerate(items) if type(item) is str and item.startswith("--")
        ]
        return [
            index + 1
            for index in flags
            if index + 1 not in flags
            and "=" not in str(items[index])
            and self.is_secret_key(str(items[index]))
        ]

    def hide(self, text: str, values: Iterable[str]) -> str:
        """The text without these values, credentials in URLs, and what it assigns to secret keys."""
        for value in values:
            text = text.replace(value, REDACTED)
        if ":/" in text:
            text = _URL_CREDENTIALS.sub(REDACTED, text)
        if "=" in text:
            text = self._hide_assigned(text, _ARGUMENT, _ARGUMENT_VALUE)
        return (
            self._hide_assigned(text, _ASSIGNMENT, _ASSIGNMENT_VALUE)
            if "'" in text or '"' in text
            else text
        )

    def hide_in_tree(self, tree: Any, values: Iterable[str]) -> Any:
        if type(tree) is dict:
            return {key: self.hide_in_tree(member, values) for key, member in tree.items()}
        if type(tree) is list:
            return [self.hide_in_tree(item, values) for item in tree]
        return self.hide(tree, values) if type(tree) is str else tree

    def scrub(self, message: str) -> str:
        """A message from user code, which may hold the repr of a whole config, made safe to publish."""
        if not message:
            return message
        values = _longest_first({*self._met, *self.in_environment()})
        message = self.hide(message, values)
        if "..." not in message:
            return message

        def hide_both_ends(found: re.Match[str]) -> str:
            # pytest shortens a long string to its two ends.
            head, tail = found.groups()
            leaks = len(head + tail) >= SHORTEST_SECRET and any(
                value.startswith(head) and value.endswith(tail) for value in values
            )
            return REDACTED if leaks else found[0]

        return _ELIDED.sub(hide_both_ends, message)

    def _hide_assigned(self, text: str, assignment: re.Pattern[str], value: re.Pattern[str]) -> str:
        """Only a secret's value is passed over, because any other may hold an assignment: `--env=HF_TOKEN=x`."""
        parts, position = [], 0
        for found in assignment.finditer(text):
            key = found["key"].rpartition(".")[2]
            is_secret = self.is_secret_key(key) or _plain_key(key) in _URL_SIGNATURES
            if (
                is_secret
                and found.start() >= position
                and (secret := value.match(text, found.end()))
            ):
                parts += [text[position : secret.start()], REDACTED]
                position = secret.end()
        return "".join([*parts, text[position:]])


def _plain_key(key: str) -> str:
    return key.lower().replace("-", "_").lstrip("_")


def _longest_first(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(values, key=lambda value: (-len(value), value)))
