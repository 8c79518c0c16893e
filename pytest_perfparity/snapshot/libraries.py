"""Converters for the values of other libraries, looked up by the qualified name of their class.

None of these libraries is imported here. A config that holds their values has already loaded them.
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

# A larger array is stored as a digest of its values.
_MAX_LISTED_ARRAY_SIZE = 256
# Changing this would change the digests in stored goldens.
_DIGEST_CHUNK_SIZE = 65536
# These say when and where a Hugging Face config was fetched, not what the model is.
_HUB_PROVENANCE = frozenset({"transformers_version", "_commit_hash"})


def _convert_array(array: Any, **extra_attributes: Any) -> Record:
    class_name = qualified_name(type(array))
    attributes = {
        **own_public_attributes(array),
        "dtype": array.dtype,
        "shape": list(array.shape),
        **extra_attributes,
    }
    if getattr(array, "is_meta", False):
        return Record(class_name, attributes)  # A meta tensor has no values.

    holds_objects = getattr(array.dtype, "hasobject", False)
    if math.prod(array.shape) <= _MAX_LISTED_ARRAY_SIZE or holds_objects:
        attributes["values"] = array.tolist()
    else:
        attributes["sha256"] = _array_digest(array)
    return Record(class_name, attributes)


def _array_digest(array: Any) -> str:
    """Hash the values as text. Their bytes would depend on byte order and on the bits of a NaN."""
    digest = hashlib.sha256()
    flat = array.reshape(-1)
    for start in range(0, len(flat), _DIGEST_CHUNK_SIZE):
        chunk = flat[start : start + _DIGEST_CHUNK_SIZE]
        digest.update(repr(chunk.tolist()).encode())
    return digest.hexdigest()


def _convert_tensor(tensor: Any) -> Record:
    dense = tensor.to_dense() if tensor.is_sparse else tensor
    return _convert_array(dense, requires_grad=tensor.requires_grad)


def _convert_placement(placement: Any) -> Record:
    """A DTensor placement keeps its state in C++, and shows all of it in its `repr`."""
    attributes = {**own_public_attributes(placement), "state": repr(placement)}
    return Record(qualified_name(type(placement)), attributes)


def _convert_numpy_scalar(value: Any) -> Record:
    plain = value.item()
    has_no_python_type = type(plain) is type(value)  # For example, a long double.
    is_date_or_duration = value.dtype.kind in "mM"
    if has_no_python_type or is_date_or_duration:
        plain = str(value)
    return Record(f"numpy.{value.dtype.name}", scalar=(plain,))


def _convert_numpy_function(function: Any) -> Atom:
    return Atom("function", f"numpy.{function.__name__}")


def _convert_omegaconf(config: Any) -> Record:
    """Convert one level only, so that an object inside a node is captured like any other."""
    omegaconf = sys.modules["omegaconf"].OmegaConf
    schema = omegaconf.get_type(config)
    class_name = f"omegaconf.{type(config).__name__}"
    if config._is_none() or config._is_missing() or config._is_interpolation():
        return Record(class_name, scalar=(config._value(),))
    if omegaconf.is_list(config):
        items = [_unresolved_child(config, index) for index in range(len(config))]
        return Record(class_name, items=items)

    entries = {key: _unresolved_child(config, key) for key in config}
    if schema not in (dict, None):
        class_name += f"[{qualified_name(schema)}]"
    return Record(class_name, entries=entries)


def _unresolved_child(config: Any, key: Any) -> Any:
    """Return a nested OmegaConf container, or a leaf's value with interpolations as written."""
    node = config._get_node(key)
    content = node._value()
    is_leaf = type(node).__name__.endswith("Node")
    if isinstance(content, dict | list) and not is_leaf:
        return node
    return content


def _convert_pydantic(model: Any) -> Record:
    attributes = dict(_instance_attributes(model))
    extra = attributes.pop("__pydantic_extra__", None) or {}
    private = attributes.pop("__pydantic_private__", None) or {}
    class_variables = {}
    for name in getattr(model, "__class_vars__", ()):
        if not name.startswith(("_", "model_config")) and hasattr(model, name):
            class_variables[name] = getattr(model, name)
    class_name = qualified_name(type(model))
    return Record(class_name, {**class_variables, **attributes, **extra, **private})


def _convert_hugging_face(config: Any) -> Record:
    attributes = {"model_type": config.model_type}
    for name, value in _instance_attributes(config).items():
        if name not in _HUB_PROVENANCE:
            attributes[name] = value
    return Record(qualified_name(type(config)), attributes)


def _instance_attributes(value: Any) -> dict[str, Any]:
    return ObjectShape(type(value), with_class_attributes=False).attributes(value)


def _convert_config_dict(config: Any) -> Record:
    # `items` resolves the references between fields.
    return Record(qualified_name(type(config)), entries=dict(config.items()))


def _convert_fiddle(config: Any) -> Record:
    # Its history of edits is left out, because every build numbers the edits differently.
    attributes = {}
    tags_by_argument = {name: tags for name, tags in config.__argument_tags__.items() if tags}
    if tags_by_argument:
        attributes["tags"] = tags_by_argument
    entries = {"__fn_or_cls__": config.__fn_or_cls__, **config.__arguments__}
    return Record(qualified_name(type(config)), attributes, entries=entries)


def _convert_secret(_: Any) -> str:
    return REDACTED


LIBRARY_CONVERTERS: Mapping[str, Converter] = MappingProxyType(
    {
        "numpy.ndarray": _convert_array,
        "numpy.generic": _convert_numpy_scalar,
        "numpy.dtype": by_text("dtype"),
        "numpy.ufunc": _convert_numpy_function,
        "numpy._ArrayFunctionDispatcher": _convert_numpy_function,
        "torch.Tensor": _convert_tensor,
        "torch.dtype": by_text("dtype"),
        "torch.device": by_text("device"),
        "torch.layout": by_text("layout"),
        "torch.memory_format": by_text("layout"),
        "torch._C._distributed.Shard": _convert_placement,
        "torch._C._distributed.StridedShard": _convert_placement,
        "torch._C._distributed.Replicate": _convert_placement,
        "torch._C._distributed.Partial": _convert_placement,
        "omegaconf.base.Container": _convert_omegaconf,
        "ml_collections.config_dict.config_dict.ConfigDict": _convert_config_dict,
        "ml_collections.config_dict.config_dict.FieldReference": lambda value: value.get(),
        "fiddle._src.config.Buildable": _convert_fiddle,
        "pydantic.main.BaseModel": _convert_pydantic,
        "pydantic.v1.main.BaseModel": _convert_pydantic,
        "pydantic.types._SecretBase": _convert_secret,
        "pydantic.types.SecretField": _convert_secret,
        "pydantic.v1.types.SecretField": _convert_secret,
        "pydantic.networks._BaseUrl": by_text("url"),
        "pydantic.networks._BaseMultiHostUrl": by_text("url"),
        "pydantic_core._pydantic_core.Url": by_text("url"),
        "pydantic_core._pydantic_core.MultiHostUrl": by_text("url"),
        "transformers.configuration_utils.PreTrainedConfig": _convert_hugging_face,
        "transformers.configuration_utils.PretrainedConfig": _convert_hugging_face,
    }
)
