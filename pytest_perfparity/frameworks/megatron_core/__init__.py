"""What Megatron-Bridge, Megatron-LM and NeMo RL share, because all three build on Megatron Core.

The functions of `job`, `layout` and `options` take a `Config` whose keys are the fields of Megatron
Core's `TransformerConfig`. A missing key means Megatron Core's default.
"""
