"""The spellings of one value that MaxText treats alike."""

import ast
from contextlib import suppress
from typing import Any

from pytest_perfparity.recipe_files.nodes import Node

_LISTS_OF_TEXT = (
    "train_data_columns",
    "eval_data_columns",
    "trainable_parameters_mask",
    "adamw_mask",
)
_NONE_IF_EMPTY = (
    "hf_train_files",
    "hf_eval_files",
    "hf_access_token",
    "hf_name",
    "hf_data_dir",
    "hf_eval_split",
    "tokenizer_path",
)
_EMPTY_IF_NONE = ("run_name", "dump_hlo_local_module_name", "dump_hlo_module_name")


def normalized(config: Node) -> Node:
    values = {key: _normalized(key, node) for key, node in config.value.items()}
    return Node(values, config.origin)


def _normalized(key: Any, node: Node) -> Node:
    if key == "data_sharding" and node.is_list and node.value and not node.value[0].is_list:
        return Node([node], node.origin)

    value = node.value
    if isinstance(value, str) and value.lower() == "none":
        value = None
    if value == "" and key in _NONE_IF_EMPTY:
        value = None
    if value is None and key in _EMPTY_IF_NONE:
        value = ""
    if isinstance(value, str) and key in _LISTS_OF_TEXT:
        return Node.of(_as_list(value), node.origin)
    if value is node.value:
        return node
    return Node(value, node.origin)


def _as_list(text: str) -> list[Any]:
    if text.strip().startswith(("[", "(")):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            written = ast.literal_eval(text.strip())
            if isinstance(written, list | tuple):
                return list(written)
            return [str(written)]
    return [text]
