"""The arithmetic of the reference count: what a matrix product costs, forward and backward.

A product of an m x k and a k x n matrix takes 2mkn FLOPs. The backward pass takes as much again for
each factor that needs a gradient, which is why full training costs three times the forward pass.
Every method returns whether its result needs a gradient, as autograd would decide it.
"""

from collections import Counter

from pytest_perfparity.training.conventions import Convention
from pytest_perfparity.training.workload import Workload

ALL_LINEAR = "all-linear"


class FlopCounter:
    def __init__(self, workload: Workload, convention: Convention) -> None:
        self.convention = convention
        self.terms: Counter[str] = Counter()
        #: The names of the projections that a LoRA adapter could sit on.
        self.projections: set[str] = set()
        self.trains_weights = workload.lora is None
        self._documents = workload.documents()
        self._tokens = workload.tokens
        self._rank = workload.lora.rank if workload.lora else 0
        self._targets = frozenset(workload.lora.targets if workload.lora else ())

    def product(self, term: str, forward: int, left_grad: bool, right_grad: bool) -> bool:
        self.terms[term] += forward * (1 + left_grad + right_grad)
        return left_grad or right_grad

    def per_token(self, term: str, forward: int, grad: bool) -> bool:
        """Work that every token does with the model's own weights."""
        return self.product(term, self._tokens * forward, grad, self.trains_weights)

    def linear(self, term: str, name: str, inputs: int, outputs: int, grad: bool) -> bool:
        """A projection, named as in Transformers, and the adapter on it if LoRA targets it."""
        adapted = self.adapter(
            name, inputs, outputs, grad, ALL_LINEAR in self._targets and name != "lm_head"
        )
        return self.per_token(term, 2 * inputs * outputs, grad) | adapted

    def adapter(
        self, name: str, inputs: int, outputs: int, grad: bool, always: bool = False
    ) -> bool:
        """LoRA's two thin products, down to the rank and up again. Both are trained."""
        self.projections.add(name)
        if not (always or name in self._targets):
            return False
        self.product("lora adapters", 2 * self._tokens * inputs * self._rank, grad, True)
        return self.product("lora adapters", 2 * self._tokens * self._rank * outputs, True, True)

    def norm(self, size: int, grad: bool) -> None:
        if self.convention.norms:
            self.per_token("norms", 2 * size, grad)

    def attend(
        self, key_size: int, value_size: int, window: int | None, grads: tuple[bool, bool, bool]
    ) -> bool:
        """Scores QKᵀ and their weighted sum over V. The sizes are summed over the query heads."""
        query_grad, key_grad, value_grad = grads
        twice_pairs = sum(
            count * self._twice_pairs(length, window) for length, count in self._documents.items()
        )
        scores_grad = self.product("attention scores", twice_pairs * key_size, query_grad, key_grad)
        return self.product("attention scores", twice_pairs * value_size, scores_grad, value_grad)

    def _twice_pairs(self, length: int, window: int | None) -> int:
        """Twice the pairs of tokens that one document scores, which keeps s²/2 a whole number."""
        if not self.convention.causal:
            return 2 * length**2
        if window is None or window >= length or self.convention.window == "ignored":
            return length**2
        return 2 * length * window - window * (
            window - 1 if self.convention.window == "discrete" else window
        )
