"""The old FLOP formula: six FLOPs for each weight and token, plus causal attention."""


def training_flops(model: dict, documents: list[int], stages: int) -> int:
    hidden = model["hidden_size"]
    heads = model["num_attention_heads"]
    head_dim = model["head_dim"]
    if "num_experts" in model:
        mlp_size = model["num_experts_per_tok"] * model["moe_intermediate_size"]
    else:
        mlp_size = model["intermediate_size"]

    attention_weights = 2 * hidden * head_dim * (heads + model["num_key_value_heads"])
    mlp_weights = 3 * hidden * mlp_size
    layer = 0
    for length in documents:
        layer += 6 * length * (attention_weights + mlp_weights)
        layer += 6 * length**2 * heads * head_dim

    stage = model["num_hidden_layers"] * layer // stages
    logits = 6 * sum(documents) * hidden * model["vocab_size"]
    return stage * stages + logits
