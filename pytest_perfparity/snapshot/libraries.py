"""Describers for the values of other libraries, by the qualified name of their class.

None of these libraries is imported here: a config that holds their values has loaded them already.
"""

import hashlib
import math
import sys
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from pytest_perfparity.core.secrets import REDACTED
from pytest_perfparity.snapshot.forms import Atom, Converter, Record
from pytest_perfparity.snapshot.naming import qualified_name
from pytest_perfparity.snapshot.objects import ObjectShape, own_public_attributes
from pytest_perfparity.snapshot.standard import by_text

#: A larger array is stored as a digest of its values.
LARGEST_LISTED_ARRAY = 256

# They say when and where the file was fetched, not what the model is.
_HUB_PROVENANCE = frozenset({"transformers_version", "_commit_hash"})


def _array(value: Any, **details: Any) -> Record:
    details = {
        **own_public_attributes(value),
        "dtype": value.dtype,
        "shape": list(value.shape),
        **details,
    }
    holds_objects = getattr(value.dtype, "hasobject", False)
    if getattr(value, "is_meta", False):
        return Record(qualified_name(type(value)), details)
    if math.prod(value.shape) <= LARGEST_LISTED_ARRAY or holds_objects:
        details["values"] = value.tolist()
    else:
        # Of the values and not the bytes, which depend on byte order and on the bits of a NaN.
        digest, flat = hashlib.sha256(), value.reshape(-1)
        for start in range(0, len(flat), 65536):
            digest.update(repr(flat[start : start + 65536].tolist()).encode())
        details["sha256"] = digest.hexdigest()
    return Record(qualified_name(type(value)), details)


def _tensor(value: Any) -> Record:
    dense = value.to_dense() if value.is_sparse else value
    return _array(dense, requires_grad=value.requires_grad)


def _numpy_scalar(value: Any) -> Record:
    item = value.item()
    exact = str(value) if type(item) is type(value) or value.dtype.kind in "mM" else item
    return Record(f"numpy.{value.dtype.name}", scalar=(exact,))


def _omegaconf(value: Any) -> Record:
    # One level at a time, so that an object held by a node is captured like any other.
    omegaconf = sys.modules["omegaconf"].OmegaConf
    schema = omegaconf.get_type(value)
    is_list = omegaconf.is_list(value)
    name = f"omegaconf.{type(value).__name__}"
    if value._is_none() or value._is_missing() or value._is_interpolation():
        return Record(name, scalar=(value._value(),))
    if is_list:
        return Record(
            name, items=[_unresolved(value._get_node(index)) for index in range(len(value))]
        )
    entries = {key: _unresolved(value._get_node(key)) for key in value}
    return Record(
        name if schema in (dict, None) else f"{name}[{qualified_name(schema)}]", entries=entries
    )


def _unresolved(node: Any) -> Any:
    content = node._value()
    return (
        node
        if isinstance(content, dict | list) and not type(node).__name__.endswith("Node")
        else content
    )


def _pydantic(value: Any) -> Record:
    attributes = dict(ObjectShape(type(value), with_class_attributes=False).attributes(value))
    extra = attributes.pop("__pydantic_extra__", None) or {}
    private = attributes.pop("__pydantic_private__", None) or {}
    shared = {
        name: getattr(value, name)
        for name in getattr(value, "__class_vars__", ())
        if not name.startswith(("_", "model_config")) and hasattr(value, name)
    }
    return Record(qualified_name(type(value)), {**shared, **attributes, **extra, **private})


def _hugging_face(value: Any) -> Record:
    attributes = ObjectShape(type(value), with_class_attributes=False).attributes(value)
    kept = {name: member for name, member in attributes.items() if name not in _HUB_PROVENANCE}
    return Record(qualified_name(type(value)), {"model_type": value.model_type, **kept})


def _config_dict(value: Any) -> Record:
    return Record(
        qualified_name(type(value)), entries=dict(value.items())
    )  # with its references resolved


def _fiddle(value: Any) -> Record:
    # Not its history of edits, which is numbered anew in every build.
    tags = {name: tags for name, tags in value.__argument_tags__.items() if tags}
    entries = {"__fn_or_cls__": value.__fn_or_cls__, **value.__arguments__}
    return Record(qualified_name(type(value)), {"tags": tags} if tags else {}, entries)


def _secret(_: Any) -> str:
    return REDACTED


def _numpy_function(value: Any) -> Atom:
    return Atom("function", f"numpy.{value.__name__}")


LIBRARIES: Mapping[str, Converter] = MappingProxyType(
    {
        "numpy.ndarray": _array,
        "numpy.generic": _numpy_scalar,
        "numpy.dtype": by_text("dtype"),
        "numpy.ufunc": _numpy_function,
        "numpy._ArrayFunctionDispatcher": _numpy_function,
        "torch.Tensor": _tensor,
        "torch.dtype": by_text("dtype"),
        "torch.device": by_text("device"),
        "torch.layout": by_text("layout"),
        "torch.memory_format": by_text("layout"),
        "omegaconf.base.Container": _omegaconf,
        "ml_collections.config_dict.config_dict.ConfigDict": _config_dict,
        "ml_collections.config_dict.config_dict.FieldReference": lambda value: value.get(),
        "fiddle._src.config.Buildable": _fiddle,
        "pydantic.main.BaseModel": _pydantic,
        "pydantic.v1.main.BaseModel": _pydantic,
        "pydantic.types._SecretBase": _secret,
        "pydantic.types.SecretField": _secret,
        "pydantic.v1.types.SecretField": _secret,
        "pydantic.networks._BaseUrl": by_text("url"),
        "pydantic.networks._BaseMultiHostUrl": by_text("url"),
        "pydantic_core._pydantic_core.Url": by_text("url"),
        "pydantic_core._pydantic_core.MultiHostUrl": by_text("url"),
        "transformers.configuration_utils.PreTrainedConfig": _hugging_face,
        "transformers.configuration_utils.PretrainedConfig": _hugging_face,
    }
)
