"""The choices that define a recovery."""

import math
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral, Real
from typing import Any

from numpy.typing import NDArray

from oraclust.errors import InvalidInput

from ._features import Features, as_features
from ._strategy import Assumption


@dataclass(frozen=True)
class Options:
    """The options of `recover` that shape its questions, checked. See there for their meaning."""

    assume: Assumption | None = None
    model: Any = None
    max_error: float | None = 0.01
    confidence: float = 0.95
    batch_size: int | None = None
    target_rounds: int | None = None

    def __post_init__(self) -> None:
        max_error = self.max_error
        if max_error is not None and not (is_real(max_error) and 0 <= max_error < 1):
            raise InvalidInput(
                f"max_error must be a share from 0 to below 1, such as 0.01, not {max_error!r}"
            )
        self._check_mode()
        vars(self).update(  # plain values, whose repr() a server can pin
            max_error=None if max_error is None else float(max_error),
            confidence=check_confidence(self.confidence),
            batch_size=whole_number("batch_size", self.batch_size, least=1),
            target_rounds=whole_number("target_rounds", self.target_rounds, least=2),
        )
        if self.batch_size and self.target_rounds:
            raise InvalidInput("give batch_size or target_rounds, not both")

    def points(self, X: Any) -> NDArray[Any] | Features:
        """Return `X` in the form that this mode takes, or raise `InvalidInput`."""
        return self.assume.points(X) if self.assume else as_features(X).simplest()

    def allowed_wrong(self, total: int) -> int:
        """Return ⌊max_error × total⌋, as in decimals: 0.29 × 100 is 29."""
        return int(Fraction(str(self.max_error or 0)) * total)

    def _check_mode(self) -> None:
        if (assume := self.assume) is None:
            if self.max_error is None:
                raise InvalidInput(
                    "max_error=None skips the check, so it needs an assumption such as "
                    "HullMargin(0.2): with neither, nothing would be guaranteed"
                )
        elif not isinstance(assume, Assumption):
            raise InvalidInput(
                f"assume must be None or an assumption such as HullMargin(0.2), not {assume!r}"
            )
        elif self.model is not None:
            raise InvalidInput("give assume or model, not both: an assumption needs no model")
        if self.model is not None:
            from ._learning import check_model  # scikit-learn is slow to import

            check_model(self.model)


def positive(name: str, value: Any) -> float:
    """Return a finite positive number as a `float`, or raise `InvalidInput`."""
    if not (is_real(value) and 0 < value < math.inf):
        raise InvalidInput(f"{name} must be a positive number, not {value!r}")
    return float(value)


def check_confidence(value: Any) -> float:
    """Return a confidence as a `float`, or raise `InvalidInput`."""
    if not (is_real(value) and 0 < value < 1):
        raise InvalidInput(f"confidence must be between 0 and 1, such as 0.95, not {value!r}")
    return float(value)


def check_choice(name: str, value: object, choices: list[str]) -> None:
    """Raise `InvalidInput` unless `value` is one of `choices`."""
    if value not in choices:
        raise InvalidInput(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")


def is_real(value: object) -> bool:
    """Return whether `value` is a number. True and False are not."""
    return isinstance(value, Real) and not isinstance(value, bool)


def whole_number(name: str, value: object, least: int = 0) -> int | None:
    """Return an optional count as an `int` that fits in 63 bits, or raise `InvalidInput`."""
    return None if value is None else required_count(name, value, least)


def required_count(name: str, value: object, least: int = 1) -> int:
    """Like `whole_number`, but `None` is refused too."""
    if not (isinstance(value, Integral) and is_real(value) and least <= int(value) < 2**63):
        raise InvalidInput(f"{name} must be a whole number from {least} to 2^63 − 1, not {value!r}")
    return int(value)
