"""Support for InferenceX."""
