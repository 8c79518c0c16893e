"""GitHub's REST API, as far as a comment needs it. The only code in the package that uses the network."""

import json
import re
import time
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from email.message import Message
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urljoin, urlsplit

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.wording import shorten

TIMEOUT = 30
MOST_ATTEMPTS = 4
LONGEST_WAIT = 60
MOST_PAGES = 100
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_NEXT_PAGE = re.compile(r'<([^>]*)>\s*;\s*rel="next"')


class Refused(UserError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class _Response:
    status: int
    headers: Message
    body: Any

    @property
    def message(self) -> str:
        return str(self.body.get("message", "")) if isinstance(self.body, dict) else ""


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would send the token wherever it is pointed, and turn a POST into a GET."""

    def redirect_request(self, *_: Any) -> None:
        return None


class Api:
    def __init__(self, url: str, token: str) -> None:
        self._url = url.rstrip("/")
        self._token = token
        if not re.fullmatch(r"[!-~]+", token):
            raise UserError(
                "GITHUB_TOKEN holds a space or a character that no token has; check how it is set"
            )
        parts = urlsplit(url)
        is_local = parts.hostname in _LOOPBACK
        if parts.scheme != "https" and not (parts.scheme == "http" and is_local):
            raise UserError(
                f"the API's address is {url}; it must start with https://, or the token travels in the open"
            )
        self._opener = urllib.request.build_opener(
            _NoRedirects, urllib.request.ProxyHandler({} if is_local else None)
        )

    def call(self, method: str, path: str, body: object = None) -> Any:
        return self._request(method, self._url + path, body).body

    def pages(self, path: str) -> Iterator[dict[str, Any]]:
        url = self._url + path
        for _ in range(MOST_PAGES):
            response = self._request("GET", url, None)
            if not isinstance(response.body, list):
                raise UserError(
                    f"GET {path} did not answer with a list; is {self._url} GitHub's API?"
                )
            yield from (item for item in response.body if isinstance(item, dict))
            if not (link := _NEXT_PAGE.search(response.headers.get("Link", ""))):
                return
            url = urljoin(url, link[1])
        raise UserError(f"GET {path} has more than {MOST_PAGES} pages")

    def _request(self, method: str, url: str, body: object) -> _Response:
        for attempt in range(1, MOST_ATTEMPTS + 1):
            response = self._send(method, url, body)
            if response.status < 300:
                return response
            cause = f"{method} {urlsplit(url).path}: {response.status} {shorten(response.message, 200)}".strip()
            cause = cause.replace(self._token, "<redacted>")
            wait = _rate_limit_wait(response)
            if response.status in (301, 302, 307, 308):  # as for a renamed repository
                url, wait = urljoin(url, response.headers.get("Location", "")), 0
            elif (
                wait is None and response.status >= 500 and method != "POST"
            ):  # a POST may have been carried out
                wait = attempt
            if wait is None:
                raise Refused(response.status, cause)
            if wait > LONGEST_WAIT:
                raise UserError(
                    f"{cause}; the rate limit lasts another {wait:.0f} s, so run this step again later"
                )
            if attempt < MOST_ATTEMPTS:
                time.sleep(wait)
        raise UserError(
            f"{cause}; gave up after {MOST_ATTEMPTS} attempts, so run this step again later"
        )

    def _send(self, method: str, url: str, body: object) -> _Response:
        if urlsplit(url)[:2] != urlsplit(self._url)[:2]:
            raise UserError(
                f"the API pointed to another host, {urlsplit(url).netloc}; the token is not sent there"
            )
        headers = {
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {self._token}",
            "Content-Type": "application/json",
            "User-Agent": "pytest-perfparity",
        }
        request = urllib.request.Request(
            url, None if body is None else json.dumps(body).encode(), headers, method=method
        )
        try:
            try:
                reply = self._opener.open(request, timeout=TIMEOUT)
            except HTTPError as error:
                reply = error
            with reply:
                return _Response(reply.status, reply.headers, _json_or_none(reply.read()))
        except (OSError, HTTPException, ValueError) as error:
            cause = str(getattr(error, "reason", error)).replace(self._token, "<redacted>")
            raise UserError(
                f"{method} {url} got no answer ({cause}); check the address, and try again"
            ) from None


def _json_or_none(data: bytes) -> Any:
    try:
        return json.loads(data)
    except ValueError:
        return None


def _rate_limit_wait(response: _Response) -> float | None:
    """Seconds to wait, in the order that GitHub's "Best practices for using the REST API" gives."""
    if response.status not in (403, 429):
        return None
    retry_after, reset = (
        response.headers.get("retry-after", ""),
        response.headers.get("x-ratelimit-reset", ""),
    )
    if retry_after.isdecimal():
        return int(retry_after)
    if response.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), 1)
    return 60 if response.status == 429 or "rate limit" in response.message.lower() else None
