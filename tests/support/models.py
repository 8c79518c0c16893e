"""Published model sizes, for the tests of the reference count."""

from pytest_perfparity.core.files.table import Table
from pytest_perfparity.training.workload import read_workload

LLAMA3_8B = {
    "model_type": "llama",
    "intermediate_size": 14336,
    "num_key_value_heads": 8,
    "vocab_size": 128256,
}
QWEN3_30B = {
    "model_type": "qwen3_moe",
    "hidden_size": 2048,
    "num_hidden_layers": 48,
    "num_attention_heads": 32,
    "num_key_value_heads": 4,
    "head_dim": 128,
    "intermediate_size": 6144,
    "moe_intermediate_size": 768,
    "num_experts": 128,
    "num_experts_per_tok": 8,
    "vocab_size": 151936,
}
DEEPSEEK_V3 = {"model_type": "deepseek_v3"}
GPT_OSS_20B = {"model_type": "gpt_oss", "num_hidden_layers": 24, "num_local_experts": 32}
NEMOTRON_H_8B = {
    "model_type": "nemotron_h",
    "hybrid_override_pattern": "M-M-M-M*-M-M-M-M-M*-M-M-M-M-M*-M-M-M-M-M*-M-M-M-M-M-",
}


def workload(model, **keys):
    """Read a workload from these keys. Without `packs`, the default is one row of 4096 tokens."""
    if "packs" not in keys:
        keys = {"batch": 1, "seq_len": 4096, **keys}
    return read_workload(Table(keys, "test"), model)
