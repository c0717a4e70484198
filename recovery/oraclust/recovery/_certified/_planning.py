"""Decides the next step: learn some more, or check, and with how many rows.

Errors make a check dearer than its floor. That excess is taken to fall as a power of the number of
answers, so learning pays while power × excess exceeds the answers in hand. Under a budget, the rule
is applied to the tightest bound that the rest of it can show, which keeps a check within reach.
"""

import math
from dataclasses import dataclass

import numpy as np

from .._course import Pace
from .._types import OPEN, Clusters, Floats, Rows
from ._beliefs import Beliefs
from ._evidence import Evidence, Standing, Wager
from ._pricing import Offer, Prices
from ._wagering import CHECK_ROUNDS, duration

_FIRST_SAMPLE = 14
_POWER = 1.5
_GROWTH = 0.1  # a learning round adds this share to the answers, and more once they are many
_MANY = 500
_LEAST_BATCH = 6


@dataclass(frozen=True)
class Step:
    """Rows to ask: to learn from, or as a round of the check."""

    rows: Rows
    wager: Wager | None = None
    afresh: bool = False
    """Whether the wager opens a new martingale, because the last is deep in debt."""

    def is_over(self, answered: Clusters, heard: int) -> bool:
        """Return whether it is answered. For learning, any rows will do in place of its own."""
        return OPEN not in answered[self.rows] or (not self.wager and heard >= len(self.rows))


class Planner:
    """Plans one step towards ruling out `wrong` wrong labels."""

    def __init__(
        self, beliefs: Beliefs, answered: Clusters, wrong: int, pace: Pace, rng: np.random.Generator
    ) -> None:
        self._beliefs = beliefs
        self._answered = answered
        self._wrong = wrong
        self._pace = pace
        self._rng = rng
        self._open = np.flatnonzero(answered == OPEN)
        self._asked = len(answered) - len(self._open)
        self._enough = len(self._open) - wrong + 1  # answers after which no check is needed

    def plan(self, current: Evidence, spare: Evidence) -> Step:
        """Return the step. A wager is for `current`, or for `spare` if that is nearer the goal."""
        unvisited = self._beliefs.scout.unvisited(self._answered)
        if self._beliefs.blank:
            return self._opening(unvisited)

        doubts = self._beliefs.doubts(self._beliefs.sample)
        standings = current.standing(), spare.standing()
        offers = [self._offer(doubts, s) for s in standings]
        afresh = offers[1][:2] < offers[0][:2]
        standing, offer = standings[afresh], offers[afresh]
        urgent = np.union1d(unvisited, self._beliefs.disputed())

        if count := self._worth_learning(offer, self._excess(offer, standing), urgent):
            return Step(_joined(urgent, self._beliefs.pick(count, self._rng))[:count])
        wager = self._wager(spare if afresh else current, standing, urgent)
        return Step(wager.rows, wager, afresh)

    def _opening(self, unvisited: Rows) -> Step:
        """Return a step for a model that has yet to see a label."""
        count = self._allowance(len(unvisited) + max(_FIRST_SAMPLE, self._asked))
        return Step(_joined(unvisited, self._rng.permutation(self._open)[:count])[:count])

    def _offer(self, doubts: Floats, standing: Standing) -> Offer:
        return Prices(doubts, len(self._open), standing, self._wrong).offer(self._pace.room)

    def _excess(self, offer: Offer, standing: Standing) -> float:
        """Return the part of an offer's cost that a better model would save."""
        blind = np.array([self._beliefs.calibration.blind])
        best = Prices(blind, len(self._open), standing, offer.wrong).offer(None)
        return max(0, offer.queries - best.queries)

    def _learning_ahead(self, excess: float) -> float:
        """Return the further answers after which learning will have ceased to pay."""
        return self._asked * (math.pow(max(1, _POWER * excess / self._asked), 1 / (1 + _POWER)) - 1)

    def _worth_learning(self, offer: Offer, excess: float, urgent: Rows) -> int:
        """Return the size of a learning round, or 0 if it is time to check."""
        rounds = self._pace.rounds_left
        # Rows that a check would ask outright are better asked a few at a time, to learn from.
        outright = np.isinf(offer.rates).mean() * len(self._open)
        count = _GROWTH * self._asked * max(1, self._asked / _MANY) ** 0.5
        if rounds is not None:
            growth = 1 + max(self._learning_ahead(excess), outright / 2) / self._asked
            count = max(count, self._asked * (growth ** (1 / max(1, rounds - CHECK_ROUNDS)) - 1))
        size = self._allowance(max(count, _LEAST_BATCH, len(urgent)))
        if offer.wrong == self._wrong and offer.queries >= self._enough:
            return self._enough if rounds == 1 else min(size, self._enough)
        if rounds is not None and rounds <= CHECK_ROUNDS:
            return 0
        if self._pace.room is not None and self._pace.room < _LEAST_BATCH:
            return 0
        return size if _POWER * excess > self._asked or outright > size or urgent.size else 0

    def _allowance(self, count: float) -> int:
        """Return about `count`, in whole batches, but keep most of a short budget back."""
        room, size = self._pace.room, self._pace.batch_size or 1
        allowed = size * max(1, int(count / size))
        return allowed if room is None or room >= self._enough else min(allowed, 1 + room // 3)

    def _wager(self, evidence: Evidence, standing: Standing, urgent: Rows) -> Wager:
        guesses, doubts = self._beliefs.everywhere(), self._beliefs.doubts(self._open)
        offer = self._offer(doubts, standing)
        rates = np.where(np.isin(self._open, urgent), np.inf, offer.rates)
        time = duration(offer, self._wrong, evidence, standing, guesses, self._pace)
        most = min(self._enough, self._pace.room or self._enough)
        return Wager.draw(guesses, rates, time, most, self._rng)


def _joined(first: Rows, second: Rows) -> Rows:
    return np.append(first, second[~np.isin(second, first)])
