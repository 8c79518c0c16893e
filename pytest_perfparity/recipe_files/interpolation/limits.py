"""Bounds what interpolations may add to a config. A few lines can ask for billions of values."""

from typing import Any

from pytest_perfparity.recipe_files.interpolation.expressions import Broken
from pytest_perfparity.recipe_files.nodes import Node

#: In a real config, interpolations add a few hundred values, through chains of about five.
MAX_ADDED_VALUES = 200_000
MAX_ADDED_CHARACTERS = 5_000_000
MAX_CHAIN = 50
MAX_DEPTH = 100
_MAX_INTEGER_BITS = 4096


class Budget:
    """What is left for one config."""

    def __init__(self) -> None:
        self._values = MAX_ADDED_VALUES
        self._characters = MAX_ADDED_CHARACTERS

    def spend(self, value: Any, depth: int = 0) -> None:
        """Count a node or plain data, with all that it holds, or raise Broken."""
        if isinstance(value, Node):
            value = value.value
        self._values -= 1
        if self._values < 0:
            raise _too_much(f"{MAX_ADDED_VALUES:,} values")
        if depth > MAX_DEPTH:
            raise _too_much(f"{MAX_DEPTH} levels")

        if type(value) is str:
            self._characters -= len(value)
            if self._characters < 0:
                raise _too_much(f"{MAX_ADDED_CHARACTERS:,} characters")
        elif type(value) is int and value.bit_length() > _MAX_INTEGER_BITS:
            raise _too_much(f"{_MAX_INTEGER_BITS} bits in a number")
        elif type(value) is dict:
            for item in value.values():
                self.spend(item, depth + 1)
        elif type(value) is list:
            for item in value:
                self.spend(item, depth + 1)


def _too_much(limit: str) -> Broken:
    return Broken(f"the config expands to more than the limit of {limit}; refer to less")
