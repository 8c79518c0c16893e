"""The old FLOP formula: six FLOPs for each weight and token, plus causal attention."""


def training_flops(model: dict, documents: list[int], stages: int) -> int:
    hidden, heads, head = model["hidden_size"], model["num_attention_heads"], model["head_dim"]
    if "num_experts" in model:
        mlp = model["num_experts_per_tok"] * model["moe_intermediate_size"]
    else:
        mlp = model["intermediate_size"]
    weights = hidden * (2 * head * (heads + model["num_key_value_heads"]) + 3 * mlp)
    layer = sum(6 * length * (weights + length * heads * head) for length in documents)
    stage = model["num_hidden_layers"] * layer // stages
    return stage * stages + 6 * sum(documents) * hidden * model["vocab_size"]
