"""What a check would cost, given each row's chance of being wrong, and at which rates.

A row at rate r is asked within the time τ with probability p = 1 − e^(−rτ). If it is wrong, it is
expected to cost −p (1/r + log(1 − 1/r)) + τ (1 − p) of the log-wealth that can be shown. So a row
that is surely right wants a rate just above 1, and a doubtful one is best asked outright. For each
duration, and each worth in queries of a unit of log-wealth, every row takes its cheapest rate.
"""

from typing import NamedTuple

import numpy as np

from .._types import Floats
from ._evidence import Standing

_RATES = np.append(1 + np.geomspace(0.005, 40, 28), np.inf)
_DURATIONS = 2 ** (np.arange(-24, 41) / 8)
_WORTHS = 2 ** (np.arange(-4, 20) / 2)
_BANDS_PER_LOG = 3


class Offer(NamedTuple):
    """A way to check."""

    wrong: int
    """The number of wrong labels that it is expected to rule out."""
    queries: float
    duration: float
    rates: Floats
    """For each row."""
    spread: float
    """The standard deviation of the log-wealth that it gains."""

    def beats(self, other: "Offer") -> bool:
        """Return whether it shows more, or as much for less."""
        return (self.wrong, self.queries) < (other.wrong, other.queries)


class Prices:
    """Ways to rule out `wrong` wrong labels, among `unasked` rows of which `doubts` is a sample."""

    def __init__(self, doubts: Floats, unasked: int, standing: Standing, wrong: int) -> None:
        weight = unasked / len(doubts)
        bands = np.rint(_BANDS_PER_LOG * -np.log(doubts)).astype(np.intp)
        used = np.bincount(bands) > 0
        self._bands = (np.cumsum(used) - 1)[bands]
        self._counts = weight * np.bincount(self._bands)
        self._errors = weight * np.bincount(self._bands, doubts)
        self._deficit = standing.deficit
        self._support = float(standing.supports[:wrong].mean())
        self._wrong = wrong

    @property
    def floor(self) -> float:
        """The queries that it would take if no guess were in doubt."""
        return float(self._counts.sum() * -np.expm1(-self._least_duration))

    @property
    def _least_duration(self) -> float:
        return max(self._deficit - self._wrong * self._support, 1e-3) / self._wrong

    def offer(self, room: int | None) -> Offer:
        """Return the cheapest way, or else the most that `room` queries rule out."""
        total, wrong = self._counts.sum(), self._wrong
        offer = self._best(wrong, np.inf, self._least_duration)
        if room is not None and min(offer.queries, total - wrong + 1) > room:
            return self._best(wrong, room, max(room, 1) / total / 4)
        return offer

    def _best(self, wrong: int, room: float, scale: float) -> Offer:
        """Search durations around `scale` for the least bound within `room`, at least cost."""
        durations = scale * _DURATIONS
        asked, lost = _chances_and_losses(durations)
        # By duration, worth, band and rate.
        worths = (_WORTHS / (scale * wrong) * min(room, scale * self._counts.sum()))[:, None, None]
        costs = self._counts[:, None] * asked[:, None, None]
        choices = (costs + worths * self._errors[:, None] * lost[:, None, None]).argmin(axis=3)
        chances, losses = (np.take_along_axis(x[:, None], choices, axis=2) for x in (asked, lost))
        queries = chances @ self._counts
        shown = (self._deficit + losses @ self._errors) / (self._support + durations[:, None])
        shown = np.where(queries <= room, np.maximum(shown * (1 - 1e-9), wrong), np.inf)
        best = np.unravel_index(np.lexsort((queries.ravel(), shown.ravel()))[0], shown.shape)
        rates = _RATES[choices[best]]
        spread = np.sqrt((chances[best] * np.log1p(-1 / rates) ** 2) @ self._errors)
        return Offer(
            int(min(np.ceil(shown[best]), max(wrong, self._counts.sum()))),
            float(queries[best]),
            float(durations[best[0]]),
            rates[self._bands],
            float(spread),
        )


def _chances_and_losses(durations: Floats) -> tuple[Floats, Floats]:
    """Return, by duration and rate, a row's chance of being asked and its cost if it is wrong."""
    asked = -np.expm1(-_RATES * durations[:, None])
    lost = durations[:, None] * (1 - asked) - asked * (1 / _RATES + np.log1p(-1 / _RATES))
    return asked, np.maximum(lost, 0)
