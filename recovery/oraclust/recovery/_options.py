"""The choices that define a recovery."""

from dataclasses import dataclass
from numbers import Integral, Real

from oraclust.errors import InvalidInput

from ._strategy import Assumption


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of `recover` that shape its questions, checked. See there for their meaning."""

    assume: Assumption
    max_error: float | None
    confidence: float
    batch_size: int | None

    @classmethod
    def checked(
        cls,
        assume: Assumption | None,
        max_error: float | None,
        confidence: float,
        batch_size: int | None,
    ) -> "Options":
        """Return the options as plain Python values, or raise `InvalidInput`."""
        if not isinstance(assume, Assumption) or isinstance(assume, type):
            raise InvalidInput(
                f"assume must be an assumption such as HullMargin(0.2), not {assume!r}"
            )
        if max_error is not None and not (is_real(max_error) and 0 <= max_error < 1):
            raise InvalidInput(
                f"max_error must be a share from 0 to below 1, such as 0.01, not {max_error!r}"
            )
        if not (is_real(confidence) and 0 < confidence < 1):
            raise InvalidInput(
                f"confidence must be between 0 and 1, such as 0.95, not {confidence!r}"
            )
        return cls(
            assume=assume,
            max_error=None if max_error is None else float(max_error),
            confidence=float(confidence),
            batch_size=whole_number("batch_size", batch_size, least=1),
        )


def is_real(value: object) -> bool:
    """Return whether `value` is a number. True and False are not."""
    return isinstance(value, Real) and not isinstance(value, bool)


def whole_number(name: str, value: object, least: int = 0) -> int | None:
    """Return an optional count as an `int` that fits in 63 bits, or raise `InvalidInput`."""
    if value is None:
        return None
    if not (isinstance(value, Integral) and is_real(value) and least <= int(value) < 2**63):
        raise InvalidInput(f"{name} must be a whole number from {least} to 2^63 − 1, not {value!r}")
    return int(value)
