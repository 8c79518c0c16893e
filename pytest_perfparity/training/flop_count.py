"""The reference count: the training FLOPs of one global batch, term by term, in exact integers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pytest_perfparity.core.wording import comma_list
from pytest_perfparity.training.blocks import Block, Experts, Layer
from pytest_perfparity.training.conventions import Convention
from pytest_perfparity.training.families import FAMILIES, Family
from pytest_perfparity.training.flop_counter import ALL_LINEAR, FlopCounter
from pytest_perfparity.training.hf_config import HfConfig, Uncountable, text_model
from pytest_perfparity.training.workload import Workload

Terms = dict[str, int]

_MLP_PROJECTIONS = frozenset({"gate_proj", "up_proj", "down_proj"})
_MEGATRON_MLP_PROJECTIONS = frozenset({"linear_fc1", "linear_fc2"})


@dataclass(frozen=True)
class Architecture:
    hidden: int
    vocab: int
    vocab_divisor: int | None
    layers: tuple[Layer, ...]
    mtp_layer: Layer
    #: Even under LoRA, as when its output is marked to need a gradient for recomputation.
    trains_embedding: bool = False

    def with_blocks(self, change: Callable[[Block], Block]) -> "Architecture":
        layers = tuple(tuple(map(change, layer)) for layer in self.layers)
        return replace(self, layers=layers, mtp_layer=tuple(map(change, self.mtp_layer)))


def family_of(model: Mapping[str, Any]) -> Family | None:
    return FAMILIES.get(str(text_model(model).get("model_type")))


def sizes_of(model: Mapping[str, Any]) -> HfConfig:
    family = family_of(model)
    return HfConfig(model, family.defaults if family else None)


def architecture_of(model: Mapping[str, Any]) -> Architecture:
    family = family_of(model)
    if family is None:
        name = text_model(model).get("model_type")
        what = f"the architecture {name!r}" if name else "a model without `model_type`"
        raise Uncountable(f"the reference cannot count {what}")
    sizes = sizes_of(model)
    layers = tuple(family.layers(sizes))
    mtp_layer = family.mtp_layer(sizes) if family.mtp_layer else layers[-1]
    divisor = sizes.optional("make_vocab_size_divisible_by")
    return Architecture(sizes["hidden_size"], sizes["vocab_size"], divisor, layers, mtp_layer)


def padded(vocab: int, multiple: int) -> int:
    return -(-vocab // multiple) * multiple


def count_terms(
    workload: Workload, convention: Convention, model: Architecture | None = None
) -> Terms:
    model = model or architecture_of(workload.model)
    ledger = FlopCounter(workload, convention)
    hidden, vocab = model.hidden, model.vocab
    if convention.vocab_padding and model.vocab_divisor:
        vocab = padded(vocab, model.vocab_divisor * workload.layout.tp)

    def run(layer: Layer, grad: bool) -> bool:
        for block in layer:
            grad |= block.count(
                ledger, hidden, grad
            )  # the residual connection keeps an earlier gradient
        return grad

    # Looking up an embedding is no product. Under LoRA it is frozen, so nothing needs a gradient yet.
    grad = ledger.trains_weights or model.trains_embedding
    for layer in model.layers:
        grad = run(layer, grad)
    ledger.linear("logits", "lm_head", hidden, vocab, grad)

    for _ in range(workload.mtp):
        # It joins the hidden state with the next token's embedding, then runs one more layer.
        ledger.norm(3 * hidden, grad)
        grad = run(
            model.mtp_layer, ledger.linear("mtp projection", "eh_proj", 2 * hidden, hidden, grad)
        )
        if convention.mtp_head:
            ledger.linear("logits", "lm_head", hidden, vocab, grad)

    if workload.lora:
        _check_targets(set(workload.lora.targets), model, ledger)
    return {term: flops for term, flops in ledger.terms.items() if flops}


def count_flops(
    workload: Workload, convention: Convention, model: Architecture | None = None
) -> int:
    return sum(count_terms(workload, convention, model).values())


def _check_targets(targets: set[str], model: Architecture, ledger: FlopCounter) -> None:
    has_experts = any(isinstance(block, Experts) for layer in model.layers for block in layer)
    if has_experts and targets & _MEGATRON_MLP_PROJECTIONS:
        raise Uncountable("the reference cannot count LoRA adapters on routed experts")
    unknown = (
        targets - ledger.projections - {ALL_LINEAR} - (_MLP_PROJECTIONS if has_experts else set())
    )
    if unknown or not ledger.terms["lora adapters"]:
        raise Uncountable(
            f"the reference cannot place the LoRA targets {comma_list(sorted(unknown or targets))}; "
            f"it knows {comma_list(sorted(ledger.projections))}"
        )


def format_terms(terms: Terms) -> list[str]:
    total = sum(terms.values())
    rows = [*sorted(terms.items(), key=lambda term: -term[1]), ("total", total)]
    name_width, number_width = max(len(name) for name, _ in rows), len(f"{total:,}")
    return [
        f"{name:<{name_width}}  {flops:>{number_width},}  {flops / total:6.1%}"
        for name, flops in rows
    ]
