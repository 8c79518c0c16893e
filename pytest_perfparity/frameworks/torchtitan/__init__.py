"""Support for torchtitan."""
