"""The `sensitivity` law: a model size that changes the work must change the count.

It finds a calculator that reads a size from the wrong key, or not at all.
"""

from dataclasses import replace
from typing import Any

from pytest_perfparity.core.config_paths import format_path
from pytest_perfparity.core.files.table import is_count, is_integer
from pytest_perfparity.core.results import Difference, Status
from pytest_perfparity.engine.verdict import Verdict, verdict_from
from pytest_perfparity.frameworks.conventions import CONVENTIONS
from pytest_perfparity.suites.flops.calculator import FlopContext
from pytest_perfparity.suites.flops.laws.variants import flops_of_variant
from pytest_perfparity.training.conventions import Convention
from pytest_perfparity.training.families import read_hf_config
from pytest_perfparity.training.flop_count import count_flops, count_with_size
from pytest_perfparity.training.hf_config import text_model, with_size
from pytest_perfparity.training.workload import Layout, Workload

# This convention counts only the terms that every framework counts.
_DEFAULT_CONVENTION = "nemo-rl"
# In a valid model, the first size of each pair is at most the second.
_UPPER_BOUND_KEYS = {
    "num_key_value_heads": "num_attention_heads",
    "num_experts_per_tok": "num_experts",
}


def check_sensitivity(context: FlopContext) -> Verdict:
    """Change each size that changes the reference count, and expect the hook's count to change."""
    convention = context.settings.convention or CONVENTIONS[_DEFAULT_CONVENTION]
    # The sizes vary in `model`, so the unchanged count must come from there too.
    workload = replace(context.workload, layout=Layout(), architecture=None)
    reference = count_flops(workload, convention)
    original_flops = flops_of_variant(context, workload, "on one GPU")

    has_tried_a_size = False
    ignored_sizes = []
    for key, size in text_model(workload.model).items():
        new_size = _size_that_changes_reference(workload, convention, reference, key, size)
        if new_size is None:
            continue
        has_tried_a_size = True
        variant = replace(workload, model=with_size(workload.model, key, new_size))
        if flops_of_variant(context, variant, f"with {key} = {new_size}") == original_flops:
            message = f"flops stays the same when it goes from {size} to {new_size}"
            ignored_sizes.append(Difference(_path_of_size(workload.model, key), message=message))

    if not has_tried_a_size:
        return Verdict(Status.SKIPPED, "`model` has no size that changes the reference count")
    explanations = [f"{ignored.path}: {ignored.message}" for ignored in ignored_sizes]
    return verdict_from(ignored_sizes, "; ".join(explanations))


def _size_that_changes_reference(
    workload: Workload, convention: Convention, reference: float, key: str, size: Any
) -> int | None:
    """Return a value for `key` at which the reference count differs, or None if none is found."""
    for new_size in _valid_new_sizes(workload, key, size):
        count = count_with_size(workload, convention, key, new_size)
        if count is not None and count != reference:
            return new_size
    return None


def _valid_new_sizes(workload: Workload, key: str, size: Any) -> list[int]:
    """Return double and half the size, as far as they keep the model valid.

    Doubling comes first, because whatever divided the old size also divides the new one.
    """
    if not is_integer(size) or size < 0 or key == "make_vocab_size_divisible_by":
        return []

    larger = max(2 * size, 1)
    smaller = size // 2
    new_sizes = [larger]
    if smaller > 0:
        new_sizes.append(smaller)

    if key in _UPPER_BOUND_KEYS:
        bound = read_hf_config(workload.model).get(_UPPER_BOUND_KEYS[key])
        if is_count(bound):
            return [new_size for new_size in new_sizes if new_size <= bound]
    return new_sizes


def _path_of_size(model: dict[str, Any], key: str) -> str:
    # A multimodal model keeps the sizes of its language model in `text_config`.
    if text_model(model) is not model:
        return format_path(("model", "text_config", key))
    return format_path(("model", key))
