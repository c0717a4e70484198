"""Decides the next step: learn some more, or check, and with how many rows.

Errors make a check dearer than its floor. That excess is taken to fall as a power of the number of
answers, so learning pays while power × excess exceeds the answers in hand. Under a budget, the rule
is applied to the tightest bound that the rest of it can show, which keeps a check within reach.
There learning counts double, as it also lowers the bound itself.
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
_DIRE = 2  # times the answers: an excess that is worth one of the check's counted rounds
_FAR = 4  # counted rounds plan for this many times the excess: too little learning is dearer
_HOPE = 0.06  # added to the power 1, for each counted round in hand
_WARY, _AMPLE = 0.5, 9  # a round adds at most this share, while so many counted ones are left
_LAST_CHANCE = 3  # in the last counted round, doubts are taken to be this many times as large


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

        doubts = self._doubts(self._beliefs.sample)
        standing, fresh = current.standing(), spare.standing()
        offer, fresh_offer = self._offer(doubts, standing), self._offer(doubts, fresh)
        if afresh := fresh_offer.beats(offer):
            standing, offer = fresh, fresh_offer
        urgent = np.union1d(unvisited, self._beliefs.disputed())

        count = self._round_size(offer, standing, urgent)
        if offer.wrong == self._wrong and offer.queries >= self._enough:  # no check saves any
            count = self._enough if self._pace.rounds_left == 1 else min(count, self._enough)
        elif not self._learning_pays(offer, standing, count, urgent):
            count = 0
        if count:
            return Step(_joined(urgent, self._beliefs.pick(count, self._rng))[:count])
        wager = self._wager(spare if afresh else current, standing, urgent)
        return Step(wager.rows, wager, afresh)

    def _opening(self, unvisited: Rows) -> Step:
        """Return a step for a model that has yet to see a label."""
        sample = max(_FIRST_SAMPLE, self._asked / 4, self._hurried(_FIRST_SAMPLE, len(self._open)))
        count = self._allowance(len(unvisited) + sample)
        return Step(_joined(unvisited, self._rng.permutation(self._open)[:count])[:count])

    def _doubts(self, rows: Rows) -> Floats:
        caution = _LAST_CHANCE if self._pace.rounds_left == 1 else 1
        return np.minimum(caution * self._beliefs.doubts(rows), 0.999)

    def _offer(self, doubts: Floats, standing: Standing) -> Offer:
        return Prices(doubts, len(self._open), standing, self._wrong).offer(self._pace.room)

    def _if_mended(self, offer: Offer, standing: Standing) -> Prices:
        """Return the prices of what `offer` shows, once no error is left that learning can mend."""
        blind = np.array([self._beliefs.calibration.blind])
        return Prices(blind, len(self._open), standing, offer.wrong)

    def _round_size(self, offer: Offer, standing: Standing, urgent: Rows) -> int:
        usual = _GROWTH * self._asked * max(1, self._asked / _MANY) ** 0.5
        hurried = self._hurried(self._asked, offer.queries - self._if_mended(offer, standing).floor)
        return self._allowance(max(usual, hurried, _LEAST_BATCH, len(urgent)))

    def _learning_pays(self, offer: Offer, standing: Standing, size: int, urgent: Rows) -> bool:
        """Return whether a learning round of this `size` is better than taking `offer` now."""
        room, _, rounds = self._pace
        if rounds == 1 or (room is not None and room < _LEAST_BATCH):
            return False
        # Rows that a check would ask outright are better asked a few at a time, to learn from.
        outright = float(np.isinf(offer.rates).mean()) * len(self._open)
        excess = offer.queries - self._if_mended(offer, standing).offer(None).queries
        if rounds is not None and rounds <= CHECK_ROUNDS:
            return max(excess, outright) > _DIRE * max(self._asked, size)
        power = _POWER if offer.wrong == self._wrong else 2 * _POWER
        return power * excess > self._asked or outright > size or urgent.size > 0

    def _hurried(self, answers: int, excess: float) -> float:
        """Return a round's size if learning is to cease to pay before the counted rounds end.

        A round wastes about its size squared over the answers in hand. The total is least if the
        root of the answers rises in equal steps. While there are rounds left to make up for it,
        errors are hoped to fall fast, and the early estimates, which run high, are capped.
        """
        if (rounds := self._pace.rounds_left) is None:
            return 0
        steps = max(1, rounds - CHECK_ROUNDS)
        power = 1 + _HOPE * (steps - 1)
        growth = math.pow(max(1, _FAR * excess / answers), 1 / (1 + power))
        share = math.pow(1 + (math.sqrt(growth) - 1) / steps, 2) - 1
        return answers * (min(share, _WARY) if steps >= _AMPLE else share)

    def _allowance(self, count: float) -> int:
        """Return about `count`, in whole batches, but keep most of a short budget back."""
        room, size = self._pace.room, self._pace.batch_size or 1
        allowed = size * max(1, int(count / size))
        return allowed if room is None or room >= self._enough else min(allowed, 1 + room // 3)

    def _wager(self, evidence: Evidence, standing: Standing, urgent: Rows) -> Wager:
        guesses, doubts = self._beliefs.everywhere(), self._doubts(self._open)
        offer = self._offer(doubts, standing)
        rates = np.where(np.isin(self._open, urgent), np.inf, offer.rates)
        time = duration(offer, self._wrong, evidence, standing, guesses, self._pace)
        most = min(self._enough, self._pace.room or self._enough)
        return Wager.draw(guesses, rates, time, most, self._rng)


def _joined(first: Rows, second: Rows) -> Rows:
    return np.append(first, second[~np.isin(second, first)])
