"""Which one wrong assumption would give a calculator's number."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.table import is_count
from pytest_perfparity.training.blocks import Attention, Block, Experts, Mamba2, Mlp
from pytest_perfparity.training.conventions import WINDOWS, Convention
from pytest_perfparity.training.flop_count import (
    architecture_of,
    count_flops,
    count_terms,
    sizes_of,
)
from pytest_perfparity.training.hf_config import Uncountable
from pytest_perfparity.training.workload import Workload

Guess = tuple[str, int | Fraction]

# Out of many guesses one will land near any number. So a guess must close nearly all of the gap,
# and a size that was solved for, which can hit anything, must be exact but for rounding.
_SHARE_OF_GAP_LEFT = 1e-3
_LOOSEST = 1e-5
_EXACT = 1e-12
_MOST_NAMED = 3
# No widths: among sizes that are multiples of large powers of two, some vocabulary fits almost any gap.
_COARSE_SIZES = (
    "num_key_value_heads",
    "head_dim",
    "num_experts_per_tok",
    "n_shared_experts",
    "num_hidden_layers",
)

_SWITCH_WORDS = (
    ("causal", "attention were causal (s²/2 pairs)", "the causal mask were ignored (s² pairs)"),
    ("router", "the router were counted", "the router were not counted"),
    (
        "norms",
        "the norms inside MLA and MTP were counted",
        "the norms inside MLA and MTP were not counted",
    ),
    ("mtp_head", "MTP had logits of its own", "MTP had no logits of its own"),
    ("vocab_padding", "the vocabulary were padded", "the vocabulary were not padded"),
)


def explain(
    flops: float,
    workload: Workload,
    convention: Convention,
    known: Mapping[str, Convention],
    rounding: float = _EXACT,
) -> str | None:
    """`matches if ...`, or None where no single assumption fits. `flops` may be off by `rounding`."""
    right = count_flops(workload, convention)
    reach = max(min(_LOOSEST * flops, _SHARE_OF_GAP_LEFT * abs(flops - right)), rounding * flops)
    attempts = (
        (_usual_mistakes, reach),
        (lambda *_: _other_conventions(workload, known), reach),
        (_solved_sizes, _EXACT * flops),
    )
    for guesses, allowed in attempts:
        fitting = [
            words
            for words, count in guesses(flops, workload, convention)
            if count != right and abs(count - Fraction(flops)) <= allowed
        ]
        if fitting:
            return "matches if " + ", or if ".join(list(dict.fromkeys(fitting))[:_MOST_NAMED])
    return None


def with_size(model: Mapping[str, Any], key: str, size: int) -> dict[str, Any]:
    """The config with one size of its language model changed, and its per-layer lists in step."""
    inner = model["text_config"] if isinstance(model.get("text_config"), Mapping) else model
    changed = {**inner, key: size}
    if key in ("num_hidden_layers", "n_layer") and (types := inner.get("layer_types")):
        changed["layer_types"] = [types[layer % len(types)] for layer in range(size)]
    return changed if inner is model else {**model, "text_config": changed}


def count_with_size(workload: Workload, convention: Convention, key: str, size: int) -> int | None:
    try:
        return count_flops(
            replace(workload, model=with_size(workload.model, key, size)), convention
        )
    except (UserError, Uncountable):
        return None


def _usual_mistakes(_: float, workload: Workload, convention: Convention) -> Iterator[Guess]:
    yield from _wrong_sizes(workload, convention)
    yield from _wrong_blocks(workload, convention)
    yield from _wrong_workloads(workload, convention)
    for switch, if_on, if_off in _SWITCH_WORDS:
        flipped: dict[str, Any] = {switch: not getattr(convention, switch)}
        yield (
            if_on if flipped[switch] else if_off,
            count_flops(workload, replace(convention, **flipped)),
        )
    for window in WINDOWS:
        words = "ignored" if window == "ignored" else f'counted (window = "{window}")'
        yield (
            f"the sliding window were {words}",
            count_flops(workload, replace(convention, window=window)),
        )
    terms = count_terms(workload, convention)
    total = sum(terms.values())
    for term, flops in terms.items():
        yield f"the term for {term} were left out", total - flops
    yield from _wrong_factors(total, workload)


def _wrong_sizes(workload: Workload, convention: Convention) -> Iterator[Guess]:
    sizes = sizes_of(workload.model)
    heads = sizes["num_attention_heads"]
    usual = (
        ("num_key_value_heads", heads),
        ("num_key_value_heads", 1),
        ("head_dim", sizes["hidden_size"] // heads),
        ("num_experts_per_tok", 1),
        ("num_experts_per_tok", sizes.get("num_experts")),
        ("moe_intermediate_size", sizes.get("intermediate_size")),
        ("n_shared_experts", 0),
        ("n_shared_experts", 1),
        ("first_k_dense_replace", 0),
        ("q_lora_rank", 0),
    )
    for key, size in usual:
        if size is not None and (
            count := count_with_size(workload, convention, sizes.spelling(key), size)
        ):
            yield f"{sizes.spelling(key)} were {size}", count


def _wrong_blocks(workload: Workload, convention: Convention) -> Iterator[Guess]:
    def setting(kinds: Any, **values: Any) -> Callable[[Block], Block]:
        return lambda block: replace(block, **values) if isinstance(block, kinds) else block

    model = architecture_of(workload.model)
    for words, change in (
        ("the MLPs were not gated (two matrices, not three)", setting(Mlp | Experts, gated=False)),
        ("the MLPs were gated (three matrices, not two)", setting(Mlp | Experts, gated=True)),
        ("attention had no output gate", setting(Attention, gated=False)),
        ("the shared experts were left out", setting(Experts, shared_size=0)),
    ):
        yield words, count_flops(workload, convention, model.with_blocks(change))
    thawed = replace(model, trains_embedding=True)
    yield (
        "LoRA's first layer passed a gradient back, as later ones do",
        count_flops(workload, convention, thawed),
    )
    wide = 2 * model.hidden
    narrow = model.with_blocks(
        lambda b: replace(b, head_size=wide // b.heads) if isinstance(b, Mamba2) else b
    )
    yield "Mamba's inner size were 2 x hidden_size", count_flops(workload, convention, narrow)


def _wrong_workloads(workload: Workload, convention: Convention) -> Iterator[Guess]:
    rows = [[sum(row)] for row in workload.packs or ()] or None
    for words, other in (
        ("LoRA were billed as full training", replace(workload, lora=None)),
        ("MTP were left out", replace(workload, mtp=0)),
        ("each packed row were one document", replace(workload, packs=rows)),
        (
            "each packed row were one document of the longest row's length",
            replace(workload, packs=None),
        ),
    ):
        yield words, count_flops(other, convention)


def _wrong_factors(total: int, workload: Workload) -> Iterator[Guess]:
    factors = workload.layout.sizes()
    if len(factors) > 1:
        factors["the number of GPUs"] = workload.layout.gpus
    for name, size in factors.items():
        yield f"the count were divided by {name} ({size})", Fraction(total, size)
        yield f"the count were multiplied by {name} ({size})", total * size
    yield "it were the count for one row, not the global batch", Fraction(total, workload.batch)
    yield (
        "it were the count for one micro-batch",
        Fraction(total * workload.micro_batch, workload.batch),
    )
    yield "it were the count for one token", Fraction(total, workload.tokens)
    yield "only the forward pass were counted", Fraction(total, 3)
    yield "a second forward pass were counted, as for recomputation", Fraction(4 * total, 3)


def _other_conventions(workload: Workload, known: Mapping[str, Convention]) -> Iterator[Guess]:
    for name, convention in known.items():
        yield f'the convention were "{name}"', count_flops(workload, convention)


def _solved_sizes(flops: float, workload: Workload, convention: Convention) -> Iterator[Guess]:
    """The count is linear in nearly every size, so one step tells which value would give `flops`."""
    right = count_flops(workload, convention)
    sizes = sizes_of(workload.model)
    for key in map(sizes.spelling, _COARSE_SIZES):
        size = sizes.get(key)
        stepped = count_with_size(workload, convention, key, size + 1) if is_count(size) else None
        if stepped and stepped != right:
            solved = size + round((flops - right) / (stepped - right))
            if 0 < solved <= 64 * size and (
                count := count_with_size(workload, convention, key, solved)
            ):
                yield f"{key} were {solved}", count
