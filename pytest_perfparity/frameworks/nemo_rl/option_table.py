"""The options of NeMo RL that need or exclude each other.

The sources are the constructors of `Policy`, `Value`, their workers and `VllmGeneration`, the
`setup` of each algorithm, and the launchers in examples/.
"""

from pytest_perfparity.frameworks.megatron_core.conditions import (
    Condition,
    Excludes,
    Needs,
    above,
    equals,
    excludes,
    given,
    needs,
    on,
    unless,
)

OptionCheck = Needs | Excludes

# In the section of one model

TP = above("tp", 1)
PP = above("pp", 1)
CP = above("cp", 1)
MEGATRON = on("megatron_cfg.enabled")
AUTOMODEL = on("dtensor_cfg._v2")
PACKING = on("sequence_packing.enabled")
DYNAMIC_BATCHING = on("dynamic_batching.enabled")
DRAFT = on("draft.enabled")
REWARD_MODEL = on("reward_model_cfg.enabled")

ANY_MODEL = (
    excludes(DYNAMIC_BATCHING, PACKING, PP),
    needs(DRAFT, MEGATRON),
    excludes(DRAFT, PACKING),
    excludes(REWARD_MODEL, MEGATRON, PACKING),
)

FUSED_LOGPROBS = on("megatron_cfg.use_fused_linear_logprobs")
OPTIMIZER_OFFLOAD = on("megatron_cfg.optimizer.optimizer_cpu_offload")
PEFT = on("megatron_cfg.peft.enabled")

MEGATRON_MODEL = (
    needs(CP, PACKING),
    excludes(
        FUSED_LOGPROBS, CP, on("megatron_cfg.distributed_data_parallel_config.overlap_param_gather")
    ),
    needs(above("logprob_chunk_size", 0), on("megatron_cfg.defer_fp32_logits")),
    needs(
        equals("megatron_cfg.transformer_impl", "inference_optimized"),
        on("megatron_cfg.sequence_parallel"),
        when=(TP,),
    ),
    needs(OPTIMIZER_OFFLOAD, on("megatron_cfg.optimizer.use_distributed_optimizer")),
    needs(OPTIMIZER_OFFLOAD, above("megatron_cfg.optimizer.optimizer_offload_fraction", 0)),
    needs(OPTIMIZER_OFFLOAD, equals("megatron_cfg.optimizer.optimizer", "adam", "sgd")),
    needs(on("megatron_cfg.optimizer.overlap_cpu_optimizer_d2h_h2d"), OPTIMIZER_OFFLOAD),
    needs(PEFT, given("megatron_cfg.peft.dim")),
    needs(PEFT, given("megatron_cfg.peft.alpha")),
    needs(on("router_replay.enabled"), equals("generation.backend", "vllm")),
)

DTENSOR_LORA = on("dtensor_cfg.lora_cfg.enabled")
DTENSOR_SEQUENCE_PARALLEL = on("dtensor_cfg.sequence_parallel")

DTENSOR_MODEL = (
    excludes(CP, PACKING),
    excludes(CP, DTENSOR_SEQUENCE_PARALLEL, when=(TP,)),
    needs(DTENSOR_LORA, AUTOMODEL),
    needs(above("dtensor_cfg.dp_replicate_size", 1), AUTOMODEL),
    excludes(on("dtensor_cfg.lora_cfg.use_triton"), TP, when=(DTENSOR_LORA,)),
    excludes(equals("hf_config_overrides.rope_scaling.rope_type", "yarn"), AUTOMODEL),
)

DTENSOR_VALUE_MODEL = (
    needs(on("dtensor_cfg.enabled"), AUTOMODEL),
    needs(PACKING, MEGATRON),
    needs(DYNAMIC_BATCHING, MEGATRON),
    needs(CP, MEGATRON),
)
DTENSOR_ONLINE_DISTILLATION = (excludes(DTENSOR_SEQUENCE_PARALLEL, PACKING),)

# In the whole recipe

VLLM = equals("policy.generation.backend", "vllm")
MEGATRON_GENERATION = equals("policy.generation.backend", "megatron")
COLOCATED = on("policy.generation.colocated.enabled")
ASYNC_ENGINE = on("policy.generation.vllm_cfg.async_engine")
VLLM_PIPELINE = above("policy.generation.vllm_cfg.pipeline_parallel_size", 1)
GYM = on("env.should_use_nemo_gym")

# The launchers for NeMo Gym turn the asynchronous engine on themselves.
GENERATION = (
    needs(VLLM_PIPELINE, ASYNC_ENGINE, GYM, when=(VLLM,)),
    needs(
        equals("policy.generation.backend", "trtllm"),
        on("policy.generation.trtllm_cfg.async_engine"),
    ),
)

CORRECTION = on("loss_fn.use_importance_sampling_correction")
ON_POLICY = on("loss_fn.force_on_policy_ratio")
SEQUENCE_RATIOS = on("loss_fn.sequence_level_importance_ratios")
SEQUENCE_LOSS = equals("loss_fn.token_level_loss", False)
TRUNCATION = "loss_fn.truncated_importance_sampling_type"

POLICY_GRADIENT_LOSS: tuple[OptionCheck, ...] = (
    needs(SEQUENCE_RATIOS, SEQUENCE_LOSS),
    excludes(
        on("loss_fn.use_cispo"),
        on("loss_fn.disable_ppo_ratio"),
        ON_POLICY,
        SEQUENCE_LOSS,
        given("loss_fn.ratio_clip_c"),
    ),
    needs(given(TRUNCATION), CORRECTION),
    needs(given(TRUNCATION), above("loss_fn.truncated_importance_sampling_ratio", 0)),
    needs(
        equals(TRUNCATION, "icepop", "seq-mask-tis"),
        given("loss_fn.truncated_importance_sampling_ratio_min"),
    ),
    excludes(equals(TRUNCATION, "seq-mask-tis"), SEQUENCE_RATIOS),
)

FP8_GENERATION = equals("policy.generation.vllm_cfg.precision", "fp8")
FP8_KV_CACHE = Condition(
    "policy.generation.vllm_cfg.kv_cache_dtype",
    lambda dtype: str(dtype).startswith("fp8"),
    "{path} = {value}",
)

FP8_ROLLOUTS: tuple[OptionCheck, ...] = (
    needs(FP8_GENERATION, CORRECTION, when=(VLLM,)),
    needs(FP8_KV_CACHE, FP8_GENERATION, when=(VLLM,)),
    excludes(FP8_KV_CACHE, on("policy.dtensor_cfg.enabled"), ASYNC_ENGINE, PP, when=(VLLM,)),
)


def _other_than(key: str, *choices: object) -> Condition:
    return Condition(key, lambda value: value not in choices, "{path} = {value}")


ASYNC_GRPO = on("grpo.async_grpo.enabled")
POLICY_PACKING = on("policy.sequence_packing.enabled")

GRPO: tuple[OptionCheck, ...] = (
    needs(_other_than("grpo.batch_multiplier", None, 1), on("grpo.use_dynamic_sampling")),
    needs(
        on("grpo.skip_reference_policy_logprobs_calculation"),
        equals("loss_fn.reference_policy_kl_penalty", 0),
    ),
    needs(given("grpo.stop_at_validation_metric"), given("grpo.stop_at_validation_threshold")),
    excludes(
        on("policy.megatron_cfg.use_fused_linear_logprobs"),
        POLICY_PACKING,
        above("policy.generation.top_k", 0),
        _other_than("policy.generation.top_p", None, 1),
        when=(on("policy.megatron_cfg.enabled"),),
    ),
    needs(given("policy.generation.refit_transport"), VLLM),
    needs(ASYNC_GRPO, CORRECTION),
    needs(ASYNC_GRPO, ASYNC_ENGINE, GYM, when=(VLLM,)),
    excludes(ASYNC_GRPO, COLOCATED, when=(unless(MEGATRON_GENERATION),)),
    excludes(
        ASYNC_GRPO,
        on("grpo.use_dynamic_sampling"),
        on("grpo.reward_scaling.enabled"),
        on("grpo.reward_shaping.enabled"),
        on("data.use_multiple_dataloader"),
    ),
)

ASYNC_PPO = on("ppo.async_ppo.enabled")

PPO: tuple[OptionCheck, ...] = (
    needs(_other_than("ppo.batch_multiplier", None, 1), on("ppo.use_dynamic_sampling")),
    needs(equals("policy.generation.colocated.enabled", False), VLLM),
    excludes(given("policy.generation.refit_transport"), VLLM),
    needs(ASYNC_PPO, VLLM),
    needs(ASYNC_PPO, ASYNC_ENGINE),
    needs(ASYNC_PPO, CORRECTION),
    needs(ASYNC_PPO, equals("ppo.max_num_epochs", -1)),
    excludes(
        ASYNC_PPO,
        ON_POLICY,
        COLOCATED,
        GYM,
        on("ppo.use_dynamic_sampling"),
        on("ppo.reward_scaling.enabled"),
        on("ppo.reward_shaping.enabled"),
        on("data.use_multiple_dataloader"),
    ),
)

NO_SEPARATE_MEGATRON_GENERATION = (needs(MEGATRON_GENERATION, COLOCATED),)
DPO = (
    excludes(POLICY_PACKING, on("dpo")),
    excludes(on("policy.dynamic_batching.enabled"), on("dpo")),
)
REWARD_MODEL_TRAINING = (excludes(CP, on("rm"), when=(on("policy.dtensor_cfg.enabled"),)),)
