"""Reads `pipeline_model_parallel_layout`, which lists what each pipeline stage holds."""

import re
from typing import Any

from pytest_perfparity.frameworks.config import Config
from pytest_perfparity.frameworks.megatron_core.sizes import limited

LAYOUT_KEY = "pipeline_model_parallel_layout"

# A stage is a string of these symbols.
EMBEDDING = "E"
DECODER = "t"
MTP = "m"
LOSS = "L"

_SYMBOL_OF_NAME = {"embedding": EMBEDDING, "decoder": DECODER, "mtp": MTP, "loss": LOSS}
# Groups such as `(tt|)*3` are expanded before single symbols such as `t*3`. They do not nest.
_REPETITIONS = (re.compile(r"\(([^)]+)\)\*(\d{1,9})"), re.compile(r"(.)\*(\d{1,9})"))


class MalformedLayout(Exception):
    """Megatron Core cannot read the layout. The message says why."""


def read_layout(model: Config) -> list[str] | None:
    """Return the symbols of each stage, in the model's order, or None if there is no layout."""
    layout = model.get(LAYOUT_KEY)
    if layout is None:
        return None
    if isinstance(layout, dict) and "input_data" in layout:
        layout = layout["input_data"]  # A finalized config holds the parsed object.
    elif isinstance(layout, str):
        layout = model.text(LAYOUT_KEY)

    if isinstance(layout, str):
        return _stages_in_text(layout, model.path_of(LAYOUT_KEY))
    if isinstance(layout, list):
        return [_stage_of_names(names) for names in layout]
    raise model.not_a(LAYOUT_KEY, "text or a list of stages")


def _stages_in_text(text: str, path: str) -> list[str]:
    text = text.replace(",", "")
    for repetition in _REPETITIONS:
        repeated = sum(len(part) * int(times) for part, times in repetition.findall(text))
        limited(repeated, path)
        text = repetition.sub(lambda match: match[1] * int(match[2]), text)

    for symbol in text:
        if symbol != "|" and symbol not in _SYMBOL_OF_NAME.values():
            raise MalformedLayout(f"has {symbol!r}, but a stage is made of E, t, m and L")
    return text.split("|")


def _stage_of_names(names: Any) -> str:
    if not isinstance(names, list):
        raise MalformedLayout("must have one list of layers for each stage")
    symbols = ""
    for name in names:
        symbol = _SYMBOL_OF_NAME.get(str(name).strip().lower())
        if symbol is None:
            known = ", ".join(_SYMBOL_OF_NAME)
            raise MalformedLayout(f"has {name!r}, which is not one of {known}")
        symbols += symbol
    return symbols
