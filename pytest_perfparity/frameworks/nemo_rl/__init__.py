"""Support for NeMo RL."""
