"""Support for Megatron-LM."""
