"""The new FLOP accounting: a tracker that the training loop feeds, one micro-batch at a time."""

from dataclasses import dataclass

PEAK_TFLOPS = {("h100", "bf16"): 989.5, ("h100", "fp8"): 1979.0}


def dense_mlp(model: dict) -> int:
    return 3 * model["hidden_size"] * model["intermediate_size"]


def expert_mlp(model: dict) -> int:
    return 3 * model["hidden_size"] * model["moe_intermediate_size"] * model["num_experts_per_tok"]


#: For each model type, the number of MLP weights that one token passes through in one layer.
MLP_WEIGHTS = {"llama": dense_mlp, "qwen3_moe": expert_mlp}


@dataclass
class Tracker:
    """Accumulates the tokens of one step, and turns them into FLOPs and throughput."""

    model: dict
    tp: int = 1
    pp: int = 1
    vpp: int = 1
    cp: int = 1
    dp: int = 1
    lora_rank: int | None = None
    tokens: int = 0
    #: The sum of the squares of the documents' lengths, which the cost of attention grows with.
    squared_lengths: int = 0

    def observe(self, documents: list[int], chunk: int) -> None:
        """Record the document lengths that one virtual pipeline chunk has processed."""
        if chunk == 0:  # Every chunk sees the same micro-batch, so count it only once.
            self.tokens += sum(documents)
            self.squared_lengths += sum(length**2 for length in documents)

    def flops(self) -> int:
        """Return the training FLOPs of everything observed so far."""
        model = self.model
        tokens = self.tokens
        hidden = model["hidden_size"]
        layers = model["num_hidden_layers"]
        query_size = model["num_attention_heads"] * model["head_dim"]
        kv_size = model["num_key_value_heads"] * model["head_dim"]

        attention_weights = 2 * hidden * (query_size + kv_size)
        mlp_weights = MLP_WEIGHTS[model["model_type"]](model)
        if self.lora_rank:
            passes = 2  # A frozen weight needs the forward pass and the gradient of its input.
            # The adapters are on q_proj and v_proj.
            adapter_weights = self.lora_rank * (2 * hidden + query_size + kv_size)
        else:
            passes = 3  # A trained weight needs its own gradient too.
            adapter_weights = 0

        weight_flops = 2 * passes * tokens * (attention_weights + mlp_weights)
        adapter_flops = 6 * tokens * adapter_weights
        score_flops = 6 * self.squared_lengths * query_size
        layer = weight_flops + adapter_flops + score_flops
        stage = layers * layer // self.pp
        logits = 2 * passes * tokens * hidden * model["vocab_size"]
        return stage * self.pp + logits - self.saved_by_lora(query_size, kv_size)

    def saved_by_lora(self, query_size: int, kv_size: int) -> int:
        """Nothing below the first layer is trained, so its input and its keys need no gradient."""
        if not self.lora_rank:
            return 0
        projected_size = query_size + 2 * kv_size + 2 * self.lora_rank
        input_gradient = 2 * self.tokens * self.model["hidden_size"] * projected_size
        key_gradient = self.squared_lengths * query_size
        return input_gradient + key_gradient

    def throughput(self, step_time: float, gpu: str, precision: str) -> dict[str, float]:
        """Return the metrics that the training loop logs for a step of this many seconds."""
        gpus = self.tp * self.pp * self.cp * self.dp
        tflops = self.flops() / step_time / gpus / 1e12
        return {
            "gpus": gpus,
            "tokens_per_s_per_gpu": self.tokens / step_time / gpus,
            "tflops_per_s_per_gpu": tflops,
            "mfu": tflops / PEAK_TFLOPS[gpu, precision],
        }
