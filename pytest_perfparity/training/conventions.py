"""What each framework chooses to count. A convention states choices, never bugs."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from pytest_perfparity.core.files.table import Table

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


#: What PyTorch's FLOP counter counts.
COUNTED = Convention(router=True, shared_expert_gate=True)
SWITCHES = tuple(switch.name for switch in fields(Convention))


def read_convention(table: Table, known: Mapping[str, Convention]) -> Convention | None:
    """The `convention` key: a name, or a table of switches over the convention that `base` names."""
    if not isinstance(table.content.get("convention"), dict):
        name = table.choice("convention", known, None)
        return None if name is None else known[name]
    switches = table.table("convention")
    switches.allow("base", *SWITCHES)
    base = known[switches.choice("base", known, "counted")]
    flags: dict[str, Any] = {
        name: switches.flag(name, getattr(base, name)) for name in SWITCHES if name != "window"
    }
    convention = replace(base, window=switches.choice("window", WINDOWS, base.window), **flags)
    if convention.window != "ignored" and not convention.causal:
        raise switches.error("window", "is defined for causal attention only; set causal = true")
    return convention
