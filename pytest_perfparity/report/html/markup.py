"""HTML built so that text is escaped unless it is already markup."""

from collections.abc import Iterable
from html import escape

from pytest_perfparity.core.escaping import escape_control_chars


class Markup(str):
    __slots__ = ()


Content = str | Iterable["Content"]


def tag(name: str, /, *content: Content, **attributes: object) -> Markup:
    """`class_="x"` is `class="x"` and `data_text` is `data-text`. An attribute that is False is left out."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{"" if value is True else escape(escape_control_chars(str(value)))}"'
        for key, value in attributes.items()
        if value is not False
    )
    return Markup(
        f"<{name}{written}>" + ("" if name in ("meta", "input") else f"{_joined(content)}</{name}>")
    )


def _joined(content: Content) -> str:
    if isinstance(content, str):
        return content if isinstance(content, Markup) else escape(escape_control_chars(content))
    return "".join(map(_joined, content))
