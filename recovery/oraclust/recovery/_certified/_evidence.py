"""A check that stays valid while the labels change. docs/guarantees.md has the proof.

A wager fixes, from the past alone, a guess and a rate r > 1 for every open row. Each row gets an
exponential clock of that rate, and is asked if it rings before the wager's end. While a wrongly
guessed row's clock runs, the wealth grows at rate 1; when it rings, the wealth is multiplied by
1 − 1/r. Right guesses change nothing, and nor do rows where the oracle cannot say.

Invariants:

1. Under the true labels the wealth is a non-negative martingale that starts at 1, so it ever
   reaches 1/δ with probability at most δ (Ville's inequality).
2. The log-wealth is at least `_banked`, which is from answered rows, plus the `support` of each
   open row whose label is wrong: the time for which that label was its guess.
3. A wager ends at a time fixed beforehand or at a ring, and the next starts only after that.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._types import OPEN, Clusters, Floats, Rows

_BISECTIONS = 20


@dataclass(frozen=True)
class Wager:
    """One round of the check."""

    guesses: Clusters
    """For every row, and `OPEN` for those that were answered before it."""
    duration: float
    rows: Rows
    """Those whose clocks ring, in order."""
    times: Floats
    rates: Floats

    @classmethod
    def draw(
        cls,
        guesses: Clusters,
        rates: Floats,
        duration: float,
        most: int,
        rng: np.random.Generator,
    ) -> "Wager":
        """Run the clocks for `duration`, or until `most` have rung. An infinite rate asks surely.

        `rates` has an entry for each row with a guess. With nothing to ask there would be no round
        to record, so the clocks run on until one rings.
        """
        times = rng.standard_exponential(len(rates)) / rates
        rung = np.flatnonzero(times <= (duration := max(duration, times.min())))
        rung = rung[np.argsort(times[rung], kind="stable")]
        if len(rung) > most:
            rung = rung[:most]
            duration = times[rung[-1]]
        rows = np.flatnonzero(guesses != OPEN)[rung]
        return cls(guesses, float(duration), rows, times[rung], rates[rung])

    def so_far(self, answered: Clusters) -> "Wager":
        """Return the part before the first ring that has no answer yet."""
        if not (missing := np.flatnonzero(answered[self.rows] == OPEN)).size:
            return self
        end = slice(missing[0])
        duration = float(self.times[missing[0]])
        return Wager(self.guesses, duration, self.rows[end], self.times[end], self.rates[end])


class Standing(NamedTuple):
    """What the wagers show of `labels`, the guesses with the most support."""

    labels: Clusters
    supports: Floats
    """Of the open rows, in ascending order."""
    deficit: float
    """The log-wealth that wrong open rows would have to supply to reach the goal."""

    def need(self, wrong: int) -> float:
        """Return the log-wealth still needed to rule out `wrong` wrong labels, or any more."""
        return self.deficit - float(self.supports[:wrong].sum())

    def most_wrong(self) -> int:
        """Return the least bound on the number of wrong labels that is shown."""
        return int(np.searchsorted(np.cumsum(self.supports), self.deficit))


class Evidence:
    """One martingale, which errs with probability at most `delta`."""

    def __init__(self, answered: Clusters, delta: float) -> None:
        self._answered = answered
        self._goal = -float(np.log(delta))
        self._wagers: list[Wager] = []
        self._labels: Clusters = np.full(len(answered), OPEN)
        self._supports = np.zeros(len(answered))

    def add(self, wager: Wager) -> None:
        """Take in a wager whose rows are all answered."""
        self._labels, self._supports = self._with(wager)
        self._wagers.append(wager)

    def standing(self, under_way: Wager | None = None) -> Standing:
        """Return what is shown, counting the answered part of a wager that is `under_way`."""
        wagers, labels, supports = self._wagers, self._labels, self._supports
        if under_way:
            wagers = [*wagers, under_way.so_far(self._answered)]
            labels, supports = self._with(wagers[-1])
        deficit = self._goal - sum(map(self._banked, wagers))
        return Standing(labels, np.sort(supports[self._answered == OPEN]), deficit)

    def duration_to_gain(self, gain: float, guesses: Clusters, wrong: int) -> float:
        """Return how long a wager on `guesses` must last to lower `need(wrong)` by `gain`."""
        open_rows = self._answered == OPEN
        best, theirs = self._supports[open_rows], self._support_for(guesses)[open_rows]

        def least(supports: Floats) -> float:
            return float(np.partition(supports, wrong - 1)[:wrong].sum())

        target, short, long = least(best) + gain, gain / wrong, gain / wrong + best.max()
        if least(np.maximum(best, theirs + short)) >= target:
            return short
        for _ in range(_BISECTIONS):
            middle = (short + long) / 2
            enough = least(np.maximum(best, theirs + middle)) >= target
            short, long = (short, middle) if enough else (middle, long)
        return float(long)

    def _support_for(self, guesses: Clusters) -> Floats:
        earlier = (wager.duration * (wager.guesses == guesses) for wager in self._wagers)
        return sum(earlier, np.zeros(len(guesses)))

    def _with(self, wager: Wager) -> tuple[Clusters, Floats]:
        supports = self._support_for(wager.guesses) + wager.duration
        leads = supports >= self._supports
        return np.where(leads, wager.guesses, self._labels), np.maximum(supports, self._supports)

    def _banked(self, wager: Wager) -> float:
        truth = self._answered
        wrong = (truth >= 0) & (wager.guesses != OPEN) & (wager.guesses != truth)
        caught = wrong[wager.rows]
        rung = wager.times[caught] + np.log1p(-1 / wager.rates[caught])
        return float(rung.sum() + wager.duration * (wrong.sum() - caught.sum()))
