"""The recipes of MaxText."""

from pytest_perfparity.frameworks.framework import Framework


class MaxText(Framework):
    """The framework `maxtext`."""
