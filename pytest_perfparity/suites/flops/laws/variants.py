"""What the laws share: counting the FLOPs of a workload that a law made up, and comparing them."""

from pytest_perfparity.core.errors import UserError, format_exception
from pytest_perfparity.snapshot.diff import is_close
from pytest_perfparity.suites.flops.calculator import FlopContext
from pytest_perfparity.training.workload import Workload

# Two ways to compute the same count may round differently.
_FLOAT_TOLERANCE = 1e-9


def flops_of_variant(context: FlopContext, variant: Workload, description: str) -> float:
    """Call the calculator on a variant of the case's workload.

    The variant is in none of the user's files, so an error that it causes starts with
    `description`, such as "under tp=2".
    """
    try:
        return context.calculator.flops(variant)
    except Exception as error:
        if variant == context.workload:
            raise
        # If the original workload fails too, report that error: the variant is not the cause.
        context.calculator.flops(context.workload)
        described = UserError(f"{description}: {format_exception(error)}")
        raise described.with_traceback(error.__traceback__) from None


def is_same_count(context: FlopContext, expected: float, actual: float) -> bool:
    """Return whether two FLOP counts are equal within the suite's tolerance."""
    tolerance = context.tolerance_of("flops", at_least=_FLOAT_TOLERANCE)
    return is_close(expected, actual, tolerance)
