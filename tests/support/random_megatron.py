"""Seeded random layouts and options for Megatron Core. Each is valid or just beside a valid one."""

from megatron_fields import CP, EMBEDDING, EP, ETP, FIRST, LAST, LAYOUT, LOSS, PATTERN, PP, TP, VPP

LAYER_NAMES = {"E": "embedding", "t": "decoder", "m": "mtp", "L": "loss"}


def mostly(rng, usual, *unusual):
    """Return the usual value, and now and then another."""
    if rng.random() < 0.06:
        return rng.choice(unusual)
    return usual


def random_layout(rng, kind):
    """Return a model's fields and the number of GPUs."""
    tp = mostly(rng, rng.choice([1, 2, 4]), 3, 8)
    pp = rng.choice([1, 2, 2, 3, 4, 4])
    cp = mostly(rng, rng.choice([1, 1, 2]), 3, 4)
    vpp = rng.choice([None, None, 2, 3]) if pp > 1 else None
    vpp = mostly(rng, vpp, 1, 2)
    fields = {
        TP: tp,
        PP: pp,
        CP: cp,
        VPP: vpp,
        "hidden_size": 48,
        "kv_channels": 4,
        "add_bias_linear": False,
        "num_layers": pp * (vpp or 1) * rng.randint(1, 3) + mostly(rng, 0, 1, pp),
        "num_attention_heads": mostly(rng, 24, 12, 6),
        "num_query_groups": mostly(rng, rng.choice([None, 1, 2]), 3, 6),
        "ffn_hidden_size": mostly(rng, 48, 50, 44),
        "seq_length": mostly(rng, 96, 98, 100, 104),
        "sequence_parallel": rng.random() < 0.5,
        "tensor_parallel_num_weight_shards": mostly(rng, None, 2, 4, 2 * tp),
        ETP: mostly(rng, tp, 1, 2, 3),
        EP: mostly(rng, 1, 1, 2),
    }
    KINDS[kind](rng, fields)
    gpus = tp * pp * cp * rng.choice([1, 2, 4, 4]) + mostly(rng, 0, 1, 2, 4, 8)
    return fields, gpus


def dense(rng, fields):
    for key in (EMBEDDING, LOSS):
        if rng.random() < 0.3 and fields["num_layers"] > 1:
            fields[key] = True
            fields["num_layers"] -= mostly(rng, 1, 0)
    if rng.random() < 0.2:
        fields["experimental_attention_variant"] = "gated_delta_net"
        fields["linear_attention_freq"] = 2
        fields["linear_num_key_heads"] = rng.choice([4, 8, 24])
        fields["linear_num_value_heads"] = 48


def experts(rng, fields):
    fields[EP] = mostly(rng, rng.choice([1, 2, 4]), 3, 8)
    fields[ETP] = rng.choice([1, 1, 2, fields[TP]])
    fields["num_moe_experts"] = mostly(rng, 8, 6, 12)
    fields["moe_ffn_hidden_size"] = mostly(rng, 24, 25, 26)
    fields["moe_shared_expert_intermediate_size"] = mostly(rng, rng.choice([None, 24]), 25, 26)
    fields["moe_layer_freq"] = rng.choice([1, 2])
    fields["expert_tensor_parallel_num_weight_shards"] = mostly(rng, None, 2, 4)


def uneven_ends(rng, fields):
    vpp = fields[VPP] or 1
    keys = rng.choice([[FIRST], [LAST], [FIRST, LAST]])
    layers = max(fields[PP] - len(keys), 0) * vpp * rng.randint(1, 3)
    for key in keys:
        fields[key] = mostly(rng, vpp * rng.randint(1, 2), 0, 1, 3)
        layers += fields[key]
    fields["num_layers"] = max(layers + mostly(rng, 0, 1, -1, -2 * vpp, 2), 1)
    fields[LOSS] = mostly(rng, False, True)


def listed_stages(rng, fields):
    count = fields[PP] * (fields[VPP] or rng.choice([1, 2])) + mostly(rng, 0, 1, fields[PP])
    stages = ["t" * rng.randint(0, 3) for _ in range(count)]
    stages[0] = "t" + stages[0]
    fields["num_layers"] = "".join(stages).count("t") + mostly(rng, 0, 1)

    mtp = rng.choice([0, 0, 1, 2])
    fields["mtp_num_layers"] = mostly(rng, mtp or None, 1, 0)
    mtp_stage = rng.choice([count - 1, count - 1, rng.randrange(count)])
    if rng.random() < 0.8:  # Layers after the MTP layers are refused, so move them to the front.
        stages[0] += "".join(stages[mtp_stage + 1 :])
        stages[mtp_stage + 1 :] = [""] * (count - mtp_stage - 1)
    for _ in range(mtp):
        stages[mostly(rng, mtp_stage, count - 1)] += "m"
    stages[0] = mostly(rng, "E", "", "EE", "Ex") + stages[0]
    stages[mostly(rng, -1, 0)] += mostly(rng, "L", "", "LL")

    fields[LAYOUT] = spell_layout(rng, stages)
    fields[FIRST] = mostly(rng, None, None, 1)


def spell_layout(rng, stages):
    if rng.random() < 0.4:
        return [[LAYER_NAMES.get(symbol, symbol) for symbol in stage] for stage in stages]
    text = "|".join(stages)
    for long_form, short_form in (("|t|t|", "|(t|)*2"), ("ttt", "t*3"), ("Et", "E,t")):
        if rng.random() < 0.7:
            text = text.replace(long_form, short_form)
    return text


def hybrid(rng, fields):
    has_marks = rng.random() < 0.5
    if not has_marks:
        fields[VPP] = mostly(rng, None, 2)
        if rng.random() < 0.3:
            uneven_ends(rng, fields)
    count = fields["num_layers"]
    layers = [rng.choice("MMM*-E") for _ in range(count)]
    layers[0] = mostly(rng, layers[0], "X", "+")
    if "E" in layers:
        experts(rng, fields)
    if has_marks:
        stages = fields[PP] * (fields[VPP] or rng.choice([1, 2])) + mostly(rng, 0, 1, fields[PP])
        for _ in range(stages - 1):
            layers.insert(rng.randint(0, len(layers)), "|")
        fields[LAST] = mostly(rng, None, 1)

    key = rng.choice([PATTERN, "hybrid_override_pattern"])
    fields[key] = "".join(layers) + mostly(rng, "", "/MM/MM", "/MM/M", "/M|")
    fields["num_layers"] = mostly(rng, rng.choice([count, None]), count + 1)
    fields["mamba_head_dim"] = 4
    fields["mamba_state_dim"] = 4
    fields["mamba_num_groups"] = mostly(rng, 4, 2, 6, 12)
    fields["mamba_num_heads"] = mostly(rng, 24, 12)
    fields[EMBEDDING] = mostly(rng, False, False, True)


KINDS = {
    "dense": dense,
    "experts": experts,
    "uneven ends": uneven_ends,
    "listed stages": listed_stages,
    "hybrid": hybrid,
}

#: Options that bear on each other, with the values to draw from.
OPTION_TOPICS = {
    "precision": {
        "fp8": ["e4m3", "hybrid"],
        "fp8_recipe": ["mxfp8", "tensorwise", "custom"],
        "fp8_param": [True],
        "fp8_output_proj": [True],
        "fp4": ["e2m1"],
        "fp4_recipe": ["custom"],
        "fp4_param": [True],
        "fp16": [True],
        "first_last_layers_bf16": [True],
        "num_layers_at_end_in_bf16": [0, 5, 9],
        "moe_router_padding_for_fp8": [True],
        "moe_router_padding_for_quantization": [True],
    },
    "recomputation": {
        "recompute_granularity": ["full", "selective", "selective", "all"],
        "recompute_method": ["uniform", "block"],
        "recompute_num_layers": [1],
        "recompute_modules": [
            [],
            ["moe"],
            ["mlp"],
            ["moe_act"],
            ["layernorm"],
            ["mla_up_proj"],
            ["shared_experts"],
            ["gdn_norm_out"],
            ["attention"],
        ],
        "moe_layer_recompute": [True],
        "distribute_saved_activations": [True],
        "moe_grouped_gemm": [True],
    },
    "offloading": {
        "cpu_offloading": [True],
        "cpu_offloading_num_layers": [2, 8],
        "fine_grained_activation_offloading": [True],
        "offload_modules": [
            ["core_attn"],
            ["attn_proj"],
            ["core_attn", "attn_proj"],
            ["expert_fc1"],
            ["fused_group_mlp"],
            ["fused_group_mlp", "moe_act"],
        ],
        "fine_grained_offloading_max_inflight_offloads": [0],
        "use_transformer_engine_op_fuser": [True],
        "moe_paged_stash": [True],
    },
    "dispatchers": {
        "moe_token_dispatcher_type": ["allgather", "flex"],
        "moe_flex_dispatcher_backend": ["hybridep", "ncclep"],
        "moe_enable_deepep": [True],
        "moe_expert_capacity_factor": [1.0, -1.0],
        "moe_pad_expert_input_to_capacity": [True],
        "moe_expert_rank_capacity_factor": [1.5],
        "moe_shared_expert_intermediate_size": [24],
        "moe_shared_expert_overlap": [True],
        "variable_seq_lengths": [True],
    },
    "router": {
        "moe_ffn_hidden_size": [24],
        "moe_router_topk": [1],
        "moe_router_pre_softmax": [True],
        "moe_router_score_function": ["sigmoid"],
        "moe_router_enable_expert_bias": [True],
        "moe_router_load_balancing_type": ["sinkhorn", "none", ["aux_loss", "seq_aux_loss"]],
        "moe_aux_loss_coeff": [[0.1, 0.1]],
        "moe_router_num_groups": [2, 3],
        "moe_router_group_topk": [1, 4],
        "moe_single_grouped_weight": [True],
        "moe_single_grouped_bias": [True],
        "add_bias_linear": [True],
    },
    "graphs": {
        "cuda_graph_modules": [
            ["attn"],
            ["mlp"],
            ["moe"],
            ["attn", "moe_router"],
            ["moe_preprocess"],
            "moe_router,moe_preprocess",
            ["moe", "moe_router"],
            ["full", "attn"],
            ["full_iteration"],
        ],
        "cuda_graph_scope": [["attn"], "full_iteration"],
        "enable_cuda_graph": [True],
        "moe_layer_freq": [2, [0] + [1] * 7, [1] * 8],
        "attention_dropout": [0.0],
        "hidden_dropout": [0.0],
    },
    "overlap": {
        "overlap_moe_expert_parallel_comm": [True],
        "delay_wgrad_compute": [True],
        "ep_overlap_early_attn_memory_release": [True],
        "overlap_dispatch_backward_with_experts_wgrad": [True],
        "mtp_num_layers": [1, 2],
        "defer_embedding_wgrad_compute": [True],
        "gradient_accumulation_fusion": [True],
        "overlap_p2p_comm_warmup_flush": [True],
        "overlap_p2p_comm": [True],
        "batch_p2p_comm": [False],
    },
    "attention": {
        "attention_output_gate": [True],
        "fused_single_qkv_rope": [True],
        "fused_residual_rmsnorm": [True],
        "normalization": ["RMSNorm"],
        "flash_decode": [True],
        "no_rope_freq": [2, 3, [0, 1]],
        "cp_comm_type": ["a2a", ["p2p"] * 8, ["p2p"] * 2],
    },
}


def random_options(rng):
    """Return a model's fields, with a valid layout and options from one to three topics."""
    fields = {
        "num_layers": 8,
        "hidden_size": 48,
        "num_attention_heads": 4,
        "add_bias_linear": False,
        "gradient_accumulation_fusion": False,
        "moe_token_dispatcher_type": "alltoall",
        "sequence_parallel": rng.random() < 0.9,
        TP: rng.choice([1, 2]),
        CP: rng.choice([1, 2]),
        ETP: rng.choice([1, 2]),
    }
    fields[PP], fields[VPP] = rng.choice([(1, None), (2, None), (2, 2)])
    if rng.random() < 0.8:
        fields["num_moe_experts"] = 8
        fields[EP] = rng.choice([1, 2, 2])

    for topic in rng.sample(sorted(OPTION_TOPICS), rng.randint(1, 3)):
        for key, values in OPTION_TOPICS[topic].items():
            if rng.random() < (0.12 if len(values) == 1 else 0.35):
                fields[key] = rng.choice(values)
        if topic == "graphs":
            impl = rng.choice(["local", "transformer_engine", "full_iteration"])
            fields["cuda_graph_impl"] = impl
    fields["bf16"] = mostly(rng, not fields.get("fp16"), True, False)
    return fields
