"""Works out what the interpolations of one config stand for."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.wording import closest_match, comma_list, shorten
from pytest_perfparity.recipe_files.interpolation.expressions import (
    Broken,
    Call,
    Constant,
    Expression,
    ListOf,
    NoSuchKey,
    Reference,
    Text,
)
from pytest_perfparity.recipe_files.interpolation.limits import MAX_CHAIN, Budget
from pytest_perfparity.recipe_files.interpolation.places import MISSING, OPEN, Open, Place, Result
from pytest_perfparity.recipe_files.interpolation.standard_resolvers import (
    STANDARD_RESOLVERS,
    call_standard_resolver,
)
from pytest_perfparity.recipe_files.interpolation.syntax import is_interpolation, parse_value
from pytest_perfparity.recipe_files.nodes import Node

#: A framework's own resolvers, by name. Each takes and returns plain data.
Resolvers = Mapping[str, Callable[..., Any]]


def error_at(node: Node, cause: object) -> UserError:
    return UserError(f"{node.origin}: cannot resolve {shorten(str(node.value), 80)}: {cause}")


class Evaluator:
    """In its methods, `at` is the place of the interpolation that is being evaluated."""

    def __init__(self, resolvers: Resolvers, refuse_unknown_resolvers: bool = False) -> None:
        self._resolvers = resolvers
        self._refuses_unknown = refuse_unknown_resolvers
        self._budget = Budget()
        self._results: dict[Place, Result] = {}
        self._chain: list[Place] = []
        self._open_values_seen = 0

    def expand(self, place: Place) -> Node:
        """Return the node at this place, with every interpolation in it resolved."""
        node = place.node
        if place.is_section:
            content = node.value.copy()
            for key in place.unsettled_keys():
                content[key] = self.expand(place.child(key))
            return Node(content, node.origin)

        result = self.follow(place)
        if result is OPEN:
            self._open_values_seen += 1
            return node
        if result is place:
            return node
        with self._resolving(place):
            expanded = self.expand(result) if isinstance(result, Place) else result
            self._budget.spend(expanded)
        return expanded

    def follow(self, place: Place) -> Result:
        """Return what the value at this place stands for. An ordinary value is its own place."""
        value = place.node.value
        if value == MISSING:
            return OPEN
        if not is_interpolation(value):
            return place
        if place not in self._results:
            with self._resolving(place):
                self._results[place] = self.evaluate(parse_value(value), place)
        return self._results[place]

    @contextmanager
    def _resolving(self, place: Place) -> Iterator[None]:
        """Find cycles, and report whatever breaks at the line of the innermost interpolation."""
        if place in self._chain:
            cycle = [*self._chain[self._chain.index(place) :], place]
            paths = " → ".join(step.path for step in cycle)
            raise error_at(place.node, f"it is in a cycle, {paths}; give one of them a value")
        if len(self._chain) >= MAX_CHAIN:
            cause = f"it is in a chain that is longer than the limit of {MAX_CHAIN}; shorten that"
            raise error_at(place.node, cause)
        self._chain.append(place)
        try:
            yield
        except Broken as cause:
            raise error_at(place.node, cause) from None
        except RecursionError:
            raise error_at(place.node, "it nests deeper than Python can; flatten it") from None
        finally:
            self._chain.pop()

    def evaluate(self, expression: Expression, at: Place) -> Result:
        if isinstance(expression, Reference):
            return self._reference(expression, at)
        if isinstance(expression, Call):
            return self._call(expression, at)

        value: Any
        if isinstance(expression, Constant):
            value = expression.value
        elif isinstance(expression, Text):
            value = self._text(expression.parts, at)
        elif isinstance(expression, ListOf):
            value = self.values_of([self.evaluate(item, at) for item in expression.items])
        else:
            results = {key: self.evaluate(item, at) for key, item in expression.entries}
            value = self.values_of(results.values())
            if value is not OPEN:
                value = dict(zip(results, value, strict=True))
        if isinstance(value, Open):
            return OPEN
        return Node.of(value, at.node.origin)

    def values_of(self, results: Iterable[Result]) -> Any:
        """Return a list of plain data, or OPEN if anything in it is open."""
        seen_before = self._open_values_seen
        values = []
        for result in results:
            if result is OPEN:
                return OPEN
            node = self.expand(result) if isinstance(result, Place) else result
            self._budget.spend(node)
            values.append(node.plain())
        if self._open_values_seen > seen_before:
            return OPEN
        return values

    def _text(self, parts: Iterable[Expression], at: Place, is_key: bool = False) -> Any:
        """Return text, or OPEN. Every part is evaluated, so that an open one hides no mistake."""
        results = [self.evaluate(part, at) for part in parts]
        pieces = []
        for result in results:
            if result is OPEN:
                return OPEN
            # OmegaConf puts a section into text as it is written.
            node = result.node if isinstance(result, Place) else result
            self._budget.spend(node)
            if is_key and type(node.value) is not str:
                shown = shorten(repr(node.plain()), 40)
                raise Broken(f"a part of its key is {shown}, which is not text; put that in quotes")
            pieces.append(str(node.plain()))
        return "".join(pieces)

    def _reference(self, reference: Reference, at: Place) -> Result:
        key = self._text(reference.parts, at, is_key=True)
        if isinstance(key, Open):
            return OPEN
        target = self.select(key, at)
        if isinstance(target, Place) and target in at.lineage():
            raise Broken("it is in a cycle with the section that holds it; name one of its keys")
        return target

    def select(self, key: str, at: Place) -> Result:
        """Return what a key stands for, or raise NoSuchKey."""
        start, segments = at.start_of(key)
        current: Result = start
        for segment in segments:
            if current is OPEN:
                return OPEN
            if not isinstance(current, Place) or not current.is_section:
                raise NoSuchKey(f"what comes before {segment!r} is not a section; fix the key")
            current = self.follow(current.named_child(segment))
        return current

    def _call(self, call: Call, at: Place) -> Result:
        name = self._text(call.name, at, is_key=True)
        arguments = [self.evaluate(argument, at) for argument in call.arguments]
        if name in self._resolvers:
            return self._call_resolver(name, arguments, at)
        if name in STANDARD_RESOLVERS:
            return call_standard_resolver(name, arguments, at, self)
        if name is not OPEN and self._refuses_unknown:
            similar = closest_match(name, [*self._resolvers, *STANDARD_RESOLVERS], cutoff=0.6)
            hint = f"use one of {comma_list([*self._resolvers, *STANDARD_RESOLVERS])}"
            if similar:
                hint = f"did you mean {similar}?"
            raise Broken(f"there is no resolver {name!r}; {hint}")
        return OPEN

    def _call_resolver(self, name: str, arguments: list[Result], at: Place) -> Result:
        values = self.values_of(arguments)
        if isinstance(values, Open):
            return OPEN
        try:
            value = self._resolvers[name](*values)
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            shown = shorten(comma_list(map(repr, values)), 80)
            raise Broken(f"{name}({shown}) fails: {error}; fix its arguments") from None
        self._budget.spend(value)
        return Node.of(value, at.node.origin)
