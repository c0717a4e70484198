"""How a recovery or a clustering ended."""

from collections.abc import Callable
from typing import TypeVar

from oraclust.errors import AssumptionViolated, BudgetExhausted, OraclustError, SourceFailed

T = TypeVar("T")


def outcome(work: Callable[[], T]) -> tuple[T, OraclustError | None]:
    """Return the result of `work`, or its partial result with the error that ended it."""
    try:
        return work(), None
    except (BudgetExhausted, AssumptionViolated, SourceFailed) as error:
        if error.partial is None:
            raise
        return error.partial, error


def is_deliverable(error: OraclustError | None) -> bool:
    """Return whether labels are written after such an end."""
    return isinstance(error, BudgetExhausted | None)
