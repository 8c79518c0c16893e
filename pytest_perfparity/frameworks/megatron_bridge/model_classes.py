"""The classes that a recipe's `model` can have, and what each does that its fields do not say."""

from pytest_perfparity.frameworks.config import Config
from pytest_perfparity.frameworks.megatron_core.hybrid_pattern import read_pattern

GEMMA2 = "Gemma2ModelProvider"
FALCON_H1 = "FalconH1ModelProvider"
QWEN3_VL_MOE = "Qwen3VLMoEModelProvider"
SARVAM_MOE = "SarvamMoEModelProvider"

#: Their layers come from a pattern.
_HYBRIDS = (
    "HybridModelConfig",
    "HybridModelProvider",
    "MambaModelConfig",
    "MambaModelProvider",
    "NemotronOmniModelProvider",
    "NemotronVLModelProvider",
)
#: Megatron Core's fields describe all of their language model.
COUNTABLE = (
    *_HYBRIDS,
    "BridgeGPTModelConfig",
    "Exaone45ModelProvider",
    GEMMA2,
    "Gemma3ModelProvider",
    "Gemma3VLModelProvider",
    "GemmaModelProvider",
    "GLM45VModelProvider",
    "GPTModelConfig",
    "GPTModelProvider",
    "KimiK25VLModelProvider",
    "Ministral3ModelProvider",
    "MistralModelProvider",
    "MLAModelProvider",
    "OlMoEModelProvider",
    "Qwen25OmniModelProvider",
    "Qwen25VLModelProvider",
    "Qwen2AudioModelProvider",
    "Qwen35VLModelProvider",
    "Qwen35VLMoEModelProvider",
    "Qwen3ASRModelProvider",
    "Qwen3OmniModelProvider",
    "Qwen3VLModelProvider",
    QWEN3_VL_MOE,
    "SarvamMLAModelProvider",
    SARVAM_MOE,
)
#: Each has a part for which the reference has no block.
UNCOUNTABLE = {
    "DistillationProvider": "a teacher",
    "Ernie45VLModelProvider": "separate experts for text and images",
    "ExaoneMoeModelProvider": "a dense MTP layer after experts",
    FALCON_H1: "Mamba and attention side by side",
    "FluxProvider": "diffusion blocks",
    "Gemma4DenseProvider": "attention sizes that differ by layer",
    "Gemma4DenseVLProvider": "attention sizes that differ by layer",
    "Gemma4ModelProvider": "attention sizes that differ by layer",
    "Gemma4VLModelProvider": "attention sizes that differ by layer",
    "LLaDA15ModelProvider": "bidirectional attention",
    "LlamaNemotronHeterogeneousProvider": "blocks that differ by layer",
    "LlavaMegatronMIMOProvider": "several models",
    "MegatronMIMOProvider": "several models",
    "MiMoV2FlashModelProvider": "attention sizes that differ by layer",
    "MiniMaxM3ModelProvider": "blocks of its own",
    "MiniMaxM3VLModelProvider": "blocks of its own",
    "NemotronLabsDiffusionModelProvider": "diffusion blocks",
    "Step35ModelProvider": "attention sizes that differ by layer",
    "Step37ModelProvider": "attention sizes that differ by layer",
    "T5ModelProvider": "an encoder",
    "WanModelProvider": "diffusion blocks",
}
#: Their `provide` refuses any virtual pipeline.
WITHOUT_VPP = (FALCON_H1, "HybridModelProvider", "MambaModelProvider", "T5ModelProvider")

#: A mapping has no class, so these fields give the class away.
_CLASS_BY_FIELD = {
    "dlm_paradigm": "NemotronLabsDiffusionModelProvider",
    "encoder_num_layers": "T5ModelProvider",
    "falconh1_ratio": FALCON_H1,
    "global_head_dim": "Gemma4ModelProvider",
    "global_kv_channels": "Gemma4DenseProvider",
    "heterogeneous_layers_config_encoded_json": "LlamaNemotronHeterogeneousProvider",
    "hybrid_attention_pattern": "MiMoV2FlashModelProvider",
    "layernorm_across_heads": "WanModelProvider",
    "num_joint_layers": "FluxProvider",
    "query_pre_attn_scalar": GEMMA2,
    "sliding_attention_setting": "Step35ModelProvider",
}
_CONTAINER_MODULES = ("argparse.", "collections.", "omegaconf.", "types.")


def short_class_name(config: Config, path: str) -> str | None:
    """Return the name of a section's class, or None for one that only holds fields."""
    name = config.class_name(path)
    if name is None or name.startswith(_CONTAINER_MODULES):
        return None
    return name.rpartition(".")[2]


def class_of_model(config: Config) -> str | None:
    name = short_class_name(config, "model")
    if name is not None:
        return name
    model = config.section("model")
    for field, class_name in _CLASS_BY_FIELD.items():
        if model.get(field) is not None:
            return class_name
    return None


def uncountable_part(class_name: str | None, model: Config) -> str | None:
    """Return what keeps the reference from counting a model of this class, if anything does."""
    if class_name is None:
        return None
    if class_name not in COUNTABLE:
        return UNCOUNTABLE.get(class_name, "unknown blocks")
    if class_name in _HYBRIDS and read_pattern(model) is None:
        return "no layer pattern"
    return None
