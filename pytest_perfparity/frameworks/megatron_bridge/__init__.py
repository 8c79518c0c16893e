"""Support for Megatron-Bridge."""
