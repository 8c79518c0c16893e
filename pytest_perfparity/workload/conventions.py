"""What each framework chooses to count. A convention states choices, never bugs."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from types import MappingProxyType
from typing import Any

from pytest_perfparity.files.table import Table

WINDOWS = ("ignored", "discrete", "continuous")


@dataclass(frozen=True)
class Convention:
    #: Attention scores s²/2 pairs of tokens, not s².
    causal: bool = False
    #: A window W < s scores sW - W(W-1)/2 pairs if "discrete", and sW - W²/2 if "continuous".
    window: str = "ignored"
    #: The product that picks the experts.
    router: bool = False
    #: The one-column product that scales a shared expert.
    shared_expert_gate: bool = False
    #: The norms inside MLA and MTP, billed as one multiply-add for each element.
    norms: bool = False
    #: Each multi-token prediction layer computes logits of its own.
    mtp_head: bool = True
    #: The vocabulary is padded to `make_vocab_size_divisible_by` x TP, where the model gives that key.
    vocab_padding: bool = False


CONVENTIONS: Mapping[str, Convention] = MappingProxyType(
    {
        "counted": Convention(router=True, shared_expert_gate=True),
        "nemo-rl": Convention(causal=True),
        "megatron-bridge": Convention(causal=True, window="discrete", norms=True, vocab_padding=True),
        "megatron-lm": Convention(causal=True, norms=True, vocab_padding=True),
        "maxtext": Convention(causal=True, window="continuous", router=True, mtp_head=False),
    }
)
SWITCHES = tuple(switch.name for switch in fields(Convention))


def read_convention(table: Table) -> Convention | None:
    """The `convention` key: a name, or a table of switches over the convention that `base` names."""
    if not isinstance(table.content.get("convention"), dict):
        name = table.choice("convention", CONVENTIONS, None)
        return None if name is None else CONVENTIONS[name]
    switches = table.table("convention")
    switches.allow("base", *SWITCHES)
    base = CONVENTIONS[switches.choice("base", CONVENTIONS, "counted")]
    flags: dict[str, Any] = {name: switches.flag(name, getattr(base, name)) for name in SWITCHES if name != "window"}
    convention = replace(base, window=switches.choice("window", WINDOWS, base.window), **flags)
    if convention.window != "ignored" and not convention.causal:
        raise switches.error("window", "is defined for causal attention only; set causal = true")
    return convention
