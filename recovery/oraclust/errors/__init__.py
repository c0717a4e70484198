"""Every error that oraclust raises on purpose. Each arrives as the same class through a server."""

from collections.abc import Iterable
from typing import Any

__all__ = [
    "AssumptionViolated",
    "AuditBroken",
    "BudgetExhausted",
    "InvalidAnswer",
    "InvalidInput",
    "NotFound",
    "OraclustError",
    "PermissionDenied",
    "SourceFailed",
    "Unauthenticated",
    "Unavailable",
]


class OraclustError(Exception):
    """The base of the tree.

    Attributes:
        partial: If the error ended a recovery, the `oraclust.recovery.Result` so far, with every
            answer and a guarantee that claims no more than was shown. Otherwise `None`.
    """

    partial: Any = None


class InvalidInput(OraclustError, ValueError):
    """A bad argument, file or configuration."""


class BudgetExhausted(OraclustError):
    """The next question would pass a limit."""


class AssumptionViolated(OraclustError):
    """The answers contradict the assumption.

    Attributes:
        witness: The contested row, then the answered rows from which the contradiction follows.
    """

    def __init__(self, message: str, witness: Iterable[int] = ()) -> None:
        super().__init__(message)
        self.witness = [int(row) for row in witness]


class SourceFailed(OraclustError):
    """The oracle gave no answer. If it raised an exception, that is the `__cause__`."""


class InvalidAnswer(SourceFailed, InvalidInput):
    """The `ask` argument returned something other than one label for each row."""


class Unavailable(OraclustError):
    """The server, its port or its ledger is out of reach. Trying again is safe."""


class NotFound(OraclustError):
    """No run or source has that name."""


class PermissionDenied(OraclustError):
    """The caller may not do this."""


class Unauthenticated(PermissionDenied):
    """The token is missing, unknown or revoked."""


class AuditBroken(OraclustError):
    """The audit log, or what should agree with it, has been altered."""
