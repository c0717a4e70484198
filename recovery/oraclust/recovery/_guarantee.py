"""What a result claims about its labels."""

from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

from ._strategy import Assumption


@dataclass(frozen=True)
class Guarantee:
    """What was shown. *Wrong* means that the oracle would give a different label.

    Attributes:
        assumption: If this holds, no label is wrong. `None` if there was none, or if the answers
            have disproved it.
        max_error: Whether or not it holds, at most this share of the rows has a wrong label.
            `None` if nothing was checked.
        confidence: The chance that `max_error` is understated is at most 1 − `confidence`.
        unlabelled: Rows with no label, about which nothing is claimed.
        cannot_say: Those of `unlabelled` for which the oracle was asked and could not say.
    """

    assumption: Assumption | None
    max_error: float | None
    confidence: float | None
    unlabelled: int = 0
    cannot_say: int = 0

    def __str__(self) -> str:
        if self.max_error is None or self.confidence is None:
            claim = "Every label is the oracle's own answer"
            if self.assumption is not None:
                claim = f"{_if_it_holds(self.assumption)}, which was not checked"
        else:
            share = percent(self.max_error, 3, ROUND_CEILING)
            claim = f"At most {share} of the labels are wrong"
            if self.assumption is not None:
                claim = _if_it_holds(self.assumption)
                claim += f"; even if it does not, at most {share} are wrong"
            claim += f", at {percent(self.confidence, 12, ROUND_FLOOR)} confidence"
        if self.unlabelled:
            claim += f"; {self.unlabelled:,} {'row has' if self.unlabelled == 1 else 'rows have'}"
            claim += " no label"
        if self.cannot_say:
            claim += f" (the oracle could not say for {self.cannot_say:,})"
        return f"{claim}."


def _if_it_holds(assumption: Assumption) -> str:
    return f"Every label is right{assumption.caveat} if {assumption} holds"


def percent(share: float, digits: int, rounding: str) -> str:
    """Return a share as a percentage of so many digits, rounded in the safe direction."""
    rounded = Context(digits, rounding).normalize(Decimal(str(share)) * 100)
    return f"{rounded:f}%"
