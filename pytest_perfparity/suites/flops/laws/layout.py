"""The `layout` law: the work is the same however it is split over GPUs."""

from dataclasses import replace

import pytest

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.table import is_count
from pytest_perfparity.core.results import Difference, Status
from pytest_perfparity.engine.verdict import Verdict, verdict_from
from pytest_perfparity.suites.flops.calculator import FlopContext
from pytest_perfparity.suites.flops.laws.variants import flops_of_variant, is_same_count
from pytest_perfparity.suites.flops.layout_variants import other_layouts
from pytest_perfparity.training.families import read_hf_config
from pytest_perfparity.training.flop_count import round_up
from pytest_perfparity.training.workload import Layout, Workload

_MEGATRON_VOCAB_DIVISOR = 128
# CP = 2 cuts each document into four pieces.
_CP_DOCUMENT_MULTIPLE = 4
# A weight takes part in two matrix products if it is frozen, and in three if it is trained.
_PRODUCTS_PER_WEIGHT = (2, 3)


def check_layout(context: FlopContext) -> Verdict:
    """Check that the count on one GPU equals the count under every other layout."""
    # If the hook fails or skips on the workload as given, report that without naming a layout.
    context.calculator.flops(context.workload)

    layouts = other_layouts(context.workload)
    verdict = _compare_layouts(context, context.workload, layouts)
    has_tried_cp = any(layout.cp > 1 for layout in layouts)
    if verdict.status is Status.PASSED and not has_tried_cp:
        cp_verdict = _compare_cp_on_padded_documents(context)
        if cp_verdict.status.fails:
            return cp_verdict
    return verdict


def _compare_cp_on_padded_documents(context: FlopContext) -> Verdict:
    """Try context parallelism on a workload whose own documents cannot be cut evenly."""
    workload = _pad_documents(context.workload, _CP_DOCUMENT_MULTIPLE)
    layouts = [layout for layout in other_layouts(workload) if layout.cp > 1]
    note = f", with each document padded to a multiple of {_CP_DOCUMENT_MULTIPLE}"
    return _compare_layouts(context, workload, layouts, note)


def _pad_documents(workload: Workload, multiple: int) -> Workload:
    if workload.packs is None:
        return replace(workload, seq_len=round_up(workload.seq_len, multiple))
    packs = []
    for row in workload.packs:
        packs.append([round_up(length, multiple) for length in row])
    return replace(workload, packs=packs, seq_len=max(map(sum, packs)))


def _compare_layouts(
    context: FlopContext, workload: Workload, layouts: list[Layout], note: str = ""
) -> Verdict:
    """Compare each layout's count with the simplest layout's. `note` ends any message."""
    counts = _count_under_layouts(context, workload, [Layout(), *layouts], note)
    if not context.calculator.has_read_layout:
        raise UserError(
            f"{context.calculator.hook} never reads case.layout, so this law cannot fail; "
            "call the code that accumulates tokens for each micro-batch and rank, "
            "or remove `layout` from `laws`"
        )
    if len(counts) < 2:
        return Verdict(Status.SKIPPED, "there is no other layout to compare with")

    simplest, *others = counts
    expected = counts[simplest]
    for layout in others:
        actual = counts[layout]
        paddings = _vocab_padding_flops(workload, old_tp=simplest.tp, new_tp=layout.tp)
        if any(is_same_count(context, expected + padding, actual) for padding in paddings):
            continue
        ratio = actual / expected
        message = f"under {layout} it is x{ratio:.6g} of the count under {simplest}{note}"
        difference = Difference("flops", expected, actual, message)
        return verdict_from([difference], f"flops depends on the layout: {message}")
    return Verdict(Status.PASSED)


def _count_under_layouts(
    context: FlopContext, workload: Workload, layouts: list[Layout], note: str
) -> dict[Layout, float]:
    """Return the count under each layout, except those that the hook refuses by skipping."""
    counts = {}
    for layout in layouts:
        variant = replace(workload, layout=layout)
        try:
            counts[layout] = flops_of_variant(context, variant, f"under {layout}{note}")
        except pytest.skip.Exception:
            continue
    return counts


def _vocab_padding_flops(workload: Workload, old_tp: int, new_tp: int) -> list[int]:
    """Return each amount by which the count may rightly change when TP changes.

    Megatron pads the vocabulary to a multiple that depends on TP, which adds rows to the output
    layer. Calculators differ in whether they count those rows, and how often.
    """
    amounts = [0]
    hf_config = read_hf_config(workload.model)
    hidden_size = hf_config.get("hidden_size")
    vocab_size = hf_config.get("vocab_size")
    divisor = hf_config.get("make_vocab_size_divisible_by") or _MEGATRON_VOCAB_DIVISOR
    if not (is_count(hidden_size) and is_count(vocab_size) and is_count(divisor)):
        return amounts

    added_rows = round_up(vocab_size, divisor * new_tp) - round_up(vocab_size, divisor * old_tp)
    flops_per_product = 2 * workload.tokens * hidden_size * added_rows
    for output_layers in (1, 1 + workload.mtp):
        for products in _PRODUCTS_PER_WEIGHT:
            amounts.append(output_layers * products * flops_per_product)
    return amounts
