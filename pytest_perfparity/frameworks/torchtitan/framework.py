"""The recipes of torchtitan."""

from pytest_perfparity.frameworks.framework import Framework


class Torchtitan(Framework):
    """The framework `torchtitan`."""
