"""Laws that any calculator obeys, whatever it chooses to count. Each failure shows its smallest example."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import pytest

from pytest_perfparity.core.config_paths import format_path
from pytest_perfparity.core.errors import UserError, format_exception
from pytest_perfparity.core.files.table import is_count, is_integer
from pytest_perfparity.core.results import Difference, Status
from pytest_perfparity.engine.suite import Verdict, verdict_from
from pytest_perfparity.frameworks.conventions import CONVENTIONS
from pytest_perfparity.snapshot.diff import Tolerances, is_close
from pytest_perfparity.suites.flops.calculator import FlopContext
from pytest_perfparity.suites.flops.layout_variants import other_layouts
from pytest_perfparity.training.explain import count_with_size, with_size
from pytest_perfparity.training.flop_count import count_flops, padded, sizes_of
from pytest_perfparity.training.hf_config import text_model
from pytest_perfparity.training.workload import Layout, Workload

_MEGATRON_VOCAB_DIVISOR = 128


def check_layout(trial: FlopContext) -> Verdict:
    """The work is the same however it is split."""
    trial.calculator.flops(trial.workload)  # its own failure is not one under another layout
    layouts = other_layouts(trial.workload)
    verdict = _compare_layouts(trial, trial.workload, layouts, "")
    if verdict.status is Status.PASSED and all(layout.cp == 1 for layout in layouts):
        even = _padded_for_context_parallelism(trial.workload)
        layouts = [layout for layout in other_layouts(even) if layout.cp > 1]
        again = _compare_layouts(
            trial, even, layouts, ", with each document padded to a multiple of 4"
        )
        return again if again.status.fails else verdict
    return verdict


def _padded_for_context_parallelism(workload: Workload) -> Workload:
    """CP = 2 cuts a document in four, which ragged documents do not allow."""
    if workload.packs is None:
        return replace(workload, seq_len=padded(workload.seq_len, 4))
    packs = [[padded(length, 4) for length in row] for row in workload.packs]
    return replace(workload, packs=packs, seq_len=max(map(sum, packs)))


def _compare_layouts(
    trial: FlopContext, workload: Workload, layouts: list[Layout], proviso: str
) -> Verdict:
    calculator, counts = trial.calculator, {}
    for layout in (Layout(), *layouts):
        try:
            counts[layout] = _flops_if(
                trial, replace(workload, layout=layout), f"under {layout}{proviso}"
            )
        except pytest.skip.Exception:
            continue  # the hook's way to refuse a layout
    if not calculator.has_read_layout:
        raise UserError(
            f"{calculator.hook} never reads case.layout, so this law cannot fail; drive the code that "
            "accumulates tokens for each micro-batch and rank, or take `layout` out of `laws`"
        )
    if len(counts) < 2:
        return Verdict(Status.SKIPPED, "there is no other layout to compare with")
    (first, expected), *others = counts.items()
    for layout, actual in others:
        allowed = (
            expected + padding for padding in _padding_changes(workload, first.tp, layout.tp)
        )
        if not any(is_close(count, actual, _tolerance(trial)) for count in allowed):
            message = (
                f"under {layout} it is x{actual / expected:.6g} of the count under {first}{proviso}"
            )
            return verdict_from(
                [Difference("flops", expected, actual, message)],
                f"flops depends on the layout: {message}",
            )
    return Verdict(Status.PASSED)


def _padding_changes(workload: Workload, old_tp: int, new_tp: int) -> Iterator[int]:
    """What padding the vocabulary for another TP may add to the logits."""
    yield 0
    sizes = sizes_of(workload.model)
    hidden, vocab = sizes.get("hidden_size"), sizes.get("vocab_size")
    divisor = sizes.get("make_vocab_size_divisible_by") or _MEGATRON_VOCAB_DIVISOR
    if is_count(hidden) and is_count(vocab) and is_count(divisor):
        rows = padded(vocab, divisor * new_tp) - padded(vocab, divisor * old_tp)
        for heads in (1, 1 + workload.mtp):
            for passes in (2, 3):
                yield 2 * passes * heads * workload.tokens * hidden * rows


def check_packing(trial: FlopContext) -> Verdict:
    """Documents do not attend to each other, so a packed batch costs the sum of its documents."""
    packs = trial.workload.packs
    assert packs is not None
    base = replace(trial.workload, layout=Layout(), micro_batch=1)

    @cache
    def alone(length: int) -> float:
        return _flops_if(
            trial,
            replace(base, packs=None, batch=1, seq_len=length),
            f"for one document of {length}",
        )

    lengths = sorted(length for row in packs for length in row)
    smallest_first = [[lengths[:2]], [lengths[:1], lengths[-1:]], [max(packs, key=len)], packs]
    for rows in smallest_first:
        packed = replace(base, packs=rows, batch=len(rows), seq_len=max(map(sum, rows)))
        expected = sum(alone(length) for row in rows for length in row)
        actual = _flops_if(trial, packed, f"for the packs {rows}")
        if not is_close(expected, actual, _tolerance(trial)):
            message = (
                f"the packs {rows} cost x{actual / expected:.6g} of their documents one by one"
            )
            return verdict_from([Difference("flops", expected, actual, message)], message)
    return Verdict(Status.PASSED)


def check_sensitivity(trial: FlopContext) -> Verdict:
    """A size that changes the work changes the count. It finds a size read from the wrong key."""
    # Without a convention, ask only for what every framework counts.
    convention = trial.settings.convention or CONVENTIONS["nemo-rl"]
    workload = replace(trial.workload, layout=Layout())
    reference, before = count_flops(workload, convention), _flops_if(trial, workload, "on one GPU")
    prefix = (
        ("model", "text_config") if text_model(workload.model) is not workload.model else ("model",)
    )
    tried, deaf = 0, []
    for key, size in text_model(workload.model).items():
        for other in _other_sizes(workload, key, size):
            moved = count_with_size(workload, convention, key, other)
            if moved is None or moved == reference:
                continue
            tried += 1
            changed = replace(workload, model=with_size(workload.model, key, other))
            if _flops_if(trial, changed, f"with {key} = {other}") == before:
                message = f"flops stays the same when it goes from {size} to {other}"
                deaf.append(Difference(format_path((*prefix, key)), message=message))
            break
    if not tried:
        return Verdict(Status.SKIPPED, "`model` gives no size that moves the reference count")
    return verdict_from(deaf, "; ".join(f"{found.path}: {found.message}" for found in deaf))


def _other_sizes(workload: Workload, key: str, size: int) -> list[int]:
    """Values that keep the model valid: doubling keeps what divided it, within the bounds that others set."""
    if not is_integer(size) or size < 0 or key == "make_vocab_size_divisible_by":
        return []
    bounds = {"num_key_value_heads": "num_attention_heads", "num_experts_per_tok": "num_experts"}
    bound = sizes_of(workload.model).get(bounds.get(key, ""))
    return [
        other
        for other in (2 * size or 1, size // 2)
        if other and not (is_count(bound) and other > bound)
    ]


def check_lora(trial: FlopContext) -> Verdict:
    """Frozen weights get no gradient, so LoRA costs less than full training."""
    given = trial.workload
    one_row = replace(given, layout=Layout(), packs=None, batch=1, micro_batch=1)
    for workload in (one_row, given):
        where = f"for a batch of {workload.batch} x {workload.seq_len}"
        adapted = _flops_if(trial, workload, where)
        full = _flops_if(trial, replace(workload, lora=None), f"{where} without LoRA")
        if adapted >= full or is_close(full, adapted, _tolerance(trial)):
            message = (
                f"{where} LoRA costs x{adapted / full:.6g} of full training, and must cost less"
            )
            return verdict_from([Difference("flops", full, adapted, message)], message)
    return Verdict(Status.PASSED)


def _flops_if(trial: FlopContext, workload: Workload, circumstance: str) -> float:
    """The count for a workload that the law made up. An error says which, because no file does."""
    try:
        return trial.calculator.flops(workload)
    except Exception as error:
        if workload == trial.workload:
            raise
        trial.calculator.flops(trial.workload)  # if this fails too, the change is not to blame
        raise UserError(f"{circumstance}: {format_exception(error)}").with_traceback(
            error.__traceback__
        ) from None


def _tolerance(trial: FlopContext) -> float:
    return max(Tolerances(trial.settings.common.tolerance).at(("flops",)) or 0, 1e-9)
