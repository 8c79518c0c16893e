"""The new FLOP accounting: a tracker that the training loop feeds, one micro-batch at a time."""

from dataclasses import dataclass

PEAK_TFLOPS = {("h100", "bf16"): 989.5, ("h100", "fp8"): 1979.0}


def dense_mlp(model: dict) -> int:
    return 3 * model["hidden_size"] * model["intermediate_size"]


def expert_mlp(model: dict) -> int:
    return 3 * model["hidden_size"] * model["moe_intermediate_size"] * model["num_experts_per_tok"]


MLP_WEIGHTS = {"llama": dense_mlp, "qwen3_moe": expert_mlp}


@dataclass
class Tracker:
    model: dict
    tp: int
    pp: int
    vpp: int
    cp: int
    dp: int
    lora_rank: int | None = None
    tokens: int = 0
    squares: int = 0

    def observe(self, documents: list[int], chunk: int) -> None:
        if chunk == 0:  # every virtual pipeline chunk sees the same micro-batch
            self.tokens += sum(documents)
            self.squares += sum(length**2 for length in documents)

    def flops(self) -> int:
        model, tokens = self.model, self.tokens
        hidden, layers = model["hidden_size"], model["num_hidden_layers"]
        query, value = (
            model[key] * model["head_dim"] for key in ("num_attention_heads", "num_key_value_heads")
        )
        weights = 2 * hidden * (query + value) + MLP_WEIGHTS[model["model_type"]](model)

        # Forward, the gradient of the input, and the gradient of the weight unless it is frozen.
        passes = 2 if self.lora_rank else 3
        adapters = (self.lora_rank or 0) * (2 * hidden + query + value)  # on q_proj and v_proj
        layer = 2 * tokens * (passes * weights + 3 * adapters) + 6 * self.squares * query
        stage = layers * layer // self.pp
        logits = 2 * passes * tokens * hidden * model["vocab_size"]
        return stage * self.pp + logits - self.spared_by_lora(query, value)

    def spared_by_lora(self, query: int, value: int) -> int:
        """Nothing below the first layer is trained, so its input and its keys need no gradient."""
        if not self.lora_rank:
            return 0
        inputs = (
            2 * self.tokens * self.model["hidden_size"] * (query + 2 * value + 2 * self.lora_rank)
        )
        return inputs + self.squares * query

    def throughput(self, step_time: float, gpu: str, precision: str) -> dict[str, float]:
        gpus = self.tp * self.pp * self.cp * self.dp
        tflops = self.flops() / step_time / gpus / 1e12
        return {
            "gpus": gpus,
            "tokens_per_s_per_gpu": self.tokens / step_time / gpus,
            "tflops_per_s_per_gpu": tflops,
            "mfu": tflops / PEAK_TFLOPS[gpu, precision],
        }
