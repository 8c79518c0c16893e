"""The recipes of InferenceX."""

from pytest_perfparity.frameworks.framework import Framework


class InferenceX(Framework):
    """The framework `inferencex`."""
