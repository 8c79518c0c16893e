"""The blocks that models are made of. Each enters its matrix products in a ledger.

`count` takes the model's width and whether the block's input needs a gradient. It returns whether
the block's output does.
"""

from dataclasses import dataclass

from pytest_perfparity.training.flop_counter import FlopCounter

_ATTENTION = "attention projections"


@dataclass(frozen=True)
class Attention:
    """Multi-head attention, or grouped-query attention where there are fewer KV heads."""

    heads: int
    kv_heads: int
    head_size: int
    window: int | None = None
    #: The query projection also gives a gate for each output.
    gated: bool = False

    def count(self, ledger: FlopCounter, hidden: int, grad: bool) -> bool:
        queries, keys = self.heads * self.head_size, self.kv_heads * self.head_size
        projected = queries * (1 + self.gated)
        fused = ledger.adapter("linear_qkv", hidden, projected + 2 * keys, grad)
        fused |= ledger.adapter("c_attn", hidden, projected + 2 * keys, grad)
        query = ledger.linear(_ATTENTION, "q_proj", hidden, projected, grad) | fused
        key = ledger.linear(_ATTENTION, "k_proj", hidden, keys, grad) | fused
        value = ledger.linear(_ATTENTION, "v_proj", hidden, keys, grad) | fused
        mixed = ledger.attend(queries, queries, self.window, (query, key, value))
        output = ledger.linear(_ATTENTION, "o_proj", queries, hidden, mixed)
        return output | ledger.adapter("linear_proj", queries, hidden, mixed)


@dataclass(frozen=True)
class LatentAttention:
    """MLA: keys and values, and perhaps queries, pass through a narrow latent."""

    heads: int
    query_rank: int | None
    kv_rank: int
    nope_size: int
    rope_size: int
    value_size: int

    def count(self, ledger: FlopCounter, hidden: int, grad: bool) -> bool:
        keys, values = self.heads * (self.nope_size + self.rope_size), self.heads * self.value_size
        if self.query_rank is None:
            query = ledger.linear(_ATTENTION, "q_proj", hidden, keys, grad)
        else:
            latent = ledger.linear(_ATTENTION, "q_a_proj", hidden, self.query_rank, grad)
            ledger.norm(self.query_rank, latent)
            query = ledger.linear(_ATTENTION, "q_b_proj", self.query_rank, keys, latent)
        # All heads share the rotary part of the key, which bypasses the latent.
        latent = ledger.linear(
            _ATTENTION, "kv_a_proj_with_mqa", hidden, self.kv_rank + self.rope_size, grad
        )
        ledger.norm(self.kv_rank, latent)
        key_value = ledger.linear(
            _ATTENTION, "kv_b_proj", self.kv_rank, self.heads * self.nope_size + values, latent
        )
        mixed = ledger.attend(keys, values, None, (query, key_value, key_value))
        return ledger.linear(_ATTENTION, "o_proj", values, hidden, mixed)


@dataclass(frozen=True)
class Mlp:
    size: int
    gated: bool = True

    def count(self, ledger: FlopCounter, hidden: int, grad: bool, term: str = "mlp") -> bool:
        inner = ledger.linear(term, "up_proj", hidden, self.size, grad)
        if self.gated:
            inner |= ledger.linear(term, "gate_proj", hidden, self.size, grad)
        for fused in ("linear_fc1", "c_fc"):
            inner |= ledger.adapter(fused, hidden, self.size * (1 + self.gated), grad)
        output = ledger.linear(term, "down_proj", self.size, hidden, inner)
        return output | ledger.adapter("linear_fc2", self.size, hidden, inner)


@dataclass(frozen=True)
class Experts:
    """A router sends each token to `top_k` MLPs. Every token also passes through the shared one."""

    experts: int
    top_k: int
    size: int
    shared_size: int = 0
    gated: bool = True
    scales_shared: bool = False
    #: The routed experts work at this width, between two projections.
    latent: int | None = None

    def count(self, ledger: FlopCounter, hidden: int, grad: bool) -> bool:
        if ledger.convention.router:
            ledger.per_token("router", 2 * hidden * self.experts, grad)
        routed = grad
        if self.latent:
            routed = ledger.linear("routed experts", "fc1_latent_proj", hidden, self.latent, routed)
        matrices = 3 if self.gated else 2
        # Transformers keeps all experts in one tensor, so an adapter named for a projection misses them.
        ledger.per_token(
            "routed experts",
            2 * self.top_k * matrices * (self.latent or hidden) * self.size,
            routed,
        )
        if self.latent:
            routed = ledger.linear("routed experts", "fc2_latent_proj", self.latent, hidden, routed)
        if not self.shared_size:
            return routed
        if self.scales_shared and ledger.convention.shared_expert_gate:
            ledger.per_token("router", 2 * hidden, grad)
        return (
            Mlp(self.shared_size, self.gated).count(ledger, hidden, grad, "shared experts") | routed
        )


@dataclass(frozen=True)
class Mamba2:
    heads: int
    head_size: int
    state_size: int
    groups: int

    def count(self, ledger: FlopCounter, hidden: int, grad: bool) -> bool:
        inner = self.heads * self.head_size
        # One projection gives the input and its gate, B and C for each group, and a step size for each head.
        projected = 2 * inner + 2 * self.groups * self.state_size + self.heads
        state = ledger.linear("mamba projections", "in_proj", hidden, projected, grad)
        # A scan's cost depends on its kernel. This is Megatron's figure, which leaves out the convolution.
        ledger.per_token("mamba scan", 7 * inner * self.state_size, state)
        return ledger.linear("mamba projections", "out_proj", inner, hidden, state)


@dataclass(frozen=True)
class GatedDeltaNet:
    key_heads: int
    value_heads: int
    key_size: int
    value_size: int
    kernel: int

    def count(self, ledger: FlopCounter, hidden: int, grad: bool) -> bool:
        keys, values = self.key_heads * self.key_size, self.value_heads * self.value_size
        state = ledger.linear(
            "delta net projections", "in_proj_qkvz", hidden, 2 * keys + 2 * values, grad
        )
        state |= ledger.linear(
            "delta net projections", "in_proj_ba", hidden, 2 * self.value_heads, grad
        )
        # Megatron's figure: a depthwise convolution, and four products with each head's state.
        convolution = 2 * self.kernel * (2 * keys + values)
        ledger.per_token(
            "delta rule",
            convolution + 8 * self.value_heads * self.key_size * self.value_size,
            state,
        )
        return ledger.linear("delta net projections", "out_proj", values, hidden, state)


Block = Attention | LatentAttention | Mlp | Experts | Mamba2 | GatedDeltaNet
Layer = tuple[Block, ...]
