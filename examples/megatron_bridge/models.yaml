# Stand-ins for the config.json files that the recipes read from the model hub. The sizes are model-written
# from the models' published descriptions and were not checked against the hub. A key that is left out
# takes the default of the Transformers class. With network access, fill a cache from the hub instead.

meta-llama/Meta-Llama-3-8B: &llama
  architectures: [LlamaForCausalLM]
  model_type: llama
  hidden_size: 4096
  intermediate_size: 14336
  num_hidden_layers: 32
  num_attention_heads: 32
  num_key_value_heads: 8
  vocab_size: 128256
  max_position_embeddings: 8192
  rope_theta: 500000.0
meta-llama/Meta-Llama-3-70B:
  { <<: *llama, hidden_size: 8192, intermediate_size: 28672, num_hidden_layers: 80, num_attention_heads: 64 }
meta-llama/Meta-Llama-3.1-405B:
  { <<: *llama, hidden_size: 16384, intermediate_size: 53248, num_hidden_layers: 126, num_attention_heads: 128 }

# The recipes pin this revision.
Qwen/Qwen3-30B-A3B@ad44e777bcd18fa416d9da3bd8f70d33ebb85d39: &qwen3_30b
  architectures: [Qwen3MoeForCausalLM]
  model_type: qwen3_moe
  hidden_size: 2048
  intermediate_size: 6144
  moe_intermediate_size: 768
  num_hidden_layers: 48
  num_attention_heads: 32
  num_key_value_heads: 4
  head_dim: 128
  num_experts: 128
  num_experts_per_tok: 8
  vocab_size: 151936
  max_position_embeddings: 40960
  rope_theta: 1000000.0
Qwen/Qwen3-235B-A22B: &qwen3_235b
  <<: *qwen3_30b
  hidden_size: 4096
  intermediate_size: 12288
  moe_intermediate_size: 1536
  num_hidden_layers: 94
  num_attention_heads: 64
Qwen/Qwen3-VL-30B-A3B-Instruct: &qwen3_vl
  architectures: [Qwen3VLMoeForConditionalGeneration]
  model_type: qwen3_vl_moe
  text_config:
    <<: *qwen3_30b
    model_type: qwen3_vl_moe_text
    rope_scaling: &mrope { rope_type: default, mrope_interleaved: true, mrope_section: [24, 20, 20] }
  vision_config: { out_hidden_size: 2048 }
Qwen/Qwen3-VL-235B-A22B-Instruct:
  <<: *qwen3_vl
  text_config: { <<: *qwen3_235b, model_type: qwen3_vl_moe_text, rope_scaling: *mrope }
  vision_config: { out_hidden_size: 4096 }
Qwen/Qwen3-Next-80B-A3B-Instruct:
  { architectures: [Qwen3NextForCausalLM], model_type: qwen3_next, full_attention_interval: 4 }

Qwen/Qwen3.5-35B-A3B: &qwen35 { architectures: [Qwen3_5MoeForConditionalGeneration], model_type: qwen3_5_moe }
Qwen/Qwen3.5-122B-A10B:
  <<: *qwen35
  text_config: &qwen35_122b
    hidden_size: 3072
    num_hidden_layers: 48
    num_attention_heads: 32
    linear_num_value_heads: 64
    moe_intermediate_size: 1024
    shared_expert_intermediate_size: 1024
Qwen/Qwen3.5-397B-A17B:
  <<: *qwen35
  text_config: { <<: *qwen35_122b, hidden_size: 4096, num_hidden_layers: 60, num_experts: 512, num_experts_per_tok: 10 }

deepseek-ai/DeepSeek-V3: &deepseek
  architectures: [DeepseekV3ForCausalLM]
  model_type: deepseek_v3
  num_nextn_predict_layers: 1
  moe_layer_freq: 1
  scoring_func: sigmoid
  topk_method: noaux_tc
  aux_loss_alpha: 0.001
  max_position_embeddings: 163840
  rope_scaling:
    type: yarn
    factor: 40.0
    beta_fast: 32.0
    beta_slow: 1.0
    mscale: 1.0
    mscale_all_dim: 1.0
    original_max_position_embeddings: 4096
moonshotai/Kimi-K2-Instruct:
  <<: *deepseek
  num_attention_heads: 64
  num_key_value_heads: 64
  vocab_size: 163840
  n_routed_experts: 384
  first_k_dense_replace: 1
  num_nextn_predict_layers: 0
  n_group: 1
  topk_group: 1

openai/gpt-oss-20b: &gpt_oss
  { architectures: [GptOssForCausalLM], model_type: gpt_oss, num_hidden_layers: 24, num_local_experts: 32 }
openai/gpt-oss-120b: { <<: *gpt_oss, num_hidden_layers: 36, num_local_experts: 128 }

zai-org/GLM-5.1: &glm
  architectures: [GlmMoeDsaForCausalLM]
  model_type: glm_moe_dsa
  indexer_rope_interleave: true
  num_nextn_predict_layers: 1
zai-org/GLM-5.2: *glm

nvidia/NVIDIA-Nemotron-3-Super-120B-A12B-BF16: &nemotron
  architectures: [NemotronHForCausalLM]
  model_type: nemotron_h
  hybrid_override_pattern: MEMEMEM*EMEMEMEM*EMEMEMEM*EMEMEMEMEM*EMEMEMEMEM*EMEMEMEMEM*EMEMEMEMEM*EMEMEMEM*EMEMEMEME
  num_key_value_heads: 2
  n_routed_experts: 512
  num_experts_per_tok: 22
  moe_intermediate_size: 2688
  moe_shared_expert_intermediate_size: 5376
  moe_latent_size: 1024
nvidia/NVIDIA-Nemotron-3-Ultra-550B-A55B-BF16:
  { <<: *nemotron, hidden_size: 8192, num_attention_heads: 64, mamba_num_heads: 256, moe_latent_size: 2048 }
