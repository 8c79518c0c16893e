"""Finds the single wrong assumption that would explain a calculator's FLOP count."""

from collections.abc import Iterator, Mapping
from fractions import Fraction

from pytest_perfparity.core.files.table import is_count
from pytest_perfparity.training.conventions import Convention
from pytest_perfparity.training.families import read_hf_config
from pytest_perfparity.training.flop_count import count_flops, count_with_size
from pytest_perfparity.training.mistakes import Guess, common_mistakes
from pytest_perfparity.training.workload import Workload

# Among many guesses, one will land near any number by chance. A guess therefore has to come this
# close to the calculator's count, and also has to close nearly all of the gap to the reference.
_MAX_RELATIVE_ERROR = 1e-5
_MAX_SHARE_OF_GAP = 1e-3
_FLOAT_ROUNDING = 1e-12

_MAX_ASSUMPTIONS_SHOWN = 3

# Widths are left out. Sizes are multiples of large powers of two, so there is a vocabulary size,
# for example, that fits almost any gap.
_SOLVABLE_SIZES = (
    "num_key_value_heads",
    "head_dim",
    "num_experts_per_tok",
    "n_shared_experts",
    "num_hidden_layers",
)
#: A solved size is implausible if it is more than this many times the true size.
_MAX_SOLVED_RATIO = 64


def explain(
    flops: float,
    workload: Workload,
    convention: Convention,
    known: Mapping[str, Convention],
    rounding: float = _FLOAT_ROUNDING,
) -> str | None:
    """Return "matches if ...", or None if no single assumption gives `flops`.

    `known` holds the other conventions to try. `rounding` is the relative error that `flops` may
    have, for example because it was read from a log.
    """
    reference = count_flops(workload, convention)
    gap = abs(flops - reference)
    tolerance = min(_MAX_RELATIVE_ERROR * flops, _MAX_SHARE_OF_GAP * gap)
    tolerance = max(tolerance, rounding * flops)

    # The likeliest come first. Solving for a size can hit almost any number, so it must be exact.
    attempts = (
        (common_mistakes(workload, convention), tolerance),
        (_other_conventions(workload, known), tolerance),
        (_solved_sizes(flops, reference, workload, convention), _FLOAT_ROUNDING * flops),
    )
    for guesses, allowed_error in attempts:
        assumptions: list[str] = []
        for guess in guesses:
            if guess.flops == reference or guess.assumption in assumptions:
                continue
            if abs(guess.flops - Fraction(flops)) <= allowed_error:
                assumptions.append(guess.assumption)
        if assumptions:
            return "matches if " + ", or if ".join(assumptions[:_MAX_ASSUMPTIONS_SHOWN])
    return None


def _other_conventions(workload: Workload, known: Mapping[str, Convention]) -> Iterator[Guess]:
    for name, convention in known.items():
        yield Guess(f'the convention were "{name}"', count_flops(workload, convention))


def _solved_sizes(
    flops: float, reference: int, workload: Workload, convention: Convention
) -> Iterator[Guess]:
    """Yield, for each size, the value that brings the count closest to `flops`.

    The count is linear in nearly every size, so a step of one gives the slope.
    """
    hf_config = read_hf_config(workload.model)
    for usual_key in _SOLVABLE_SIZES:
        key = hf_config.spelling(usual_key)
        size = hf_config.get(key)
        if not is_count(size):
            continue
        flops_one_larger = count_with_size(workload, convention, key, size + 1)
        if not flops_one_larger or flops_one_larger == reference:
            continue
        slope = flops_one_larger - reference
        solved_size = size + round((flops - reference) / slope)
        if not 0 < solved_size <= _MAX_SOLVED_RATIO * size:
            continue
        solved_flops = count_with_size(workload, convention, key, solved_size)
        if solved_flops:
            yield Guess(f"{key} were {solved_size}", solved_flops)
