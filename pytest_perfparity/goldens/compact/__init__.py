"""Compact goldens: shared values are stored once, and each case stores only how it differs."""
