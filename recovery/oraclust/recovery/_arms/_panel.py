"""Arms that are proven to differ from one another: one representative for each group.

A nominee has a duel with each member before it. In a round that pulls both, n and m times, let Z be
the difference of their fresh means, v = 1/n + 1/m, and b a bet fixed beforehand. If the true means
are equal, exp((b·Z − |b|²/2)/v) has a mean of at most 1. So the product over rounds ever reaches
1/α with a chance of at most α (Ville's inequality).
"""

from typing import TypeAlias

import numpy as np

from .._types import Floats
from ._samples import Round
from ._trial import Plan, Trial

RISK = 0.04
"""The share of δ that the α of all duels add up to."""

_DISMISSAL = 2.0  # the surprise below which a nominee is let go
_STRIDE = 0.2  # a duel's round, as a share of the pulls behind it

_Duel: TypeAlias = tuple[int, int]  # a member, and a later nominee


class Panel:
    """The representatives, and the nominees whose duels are still open."""

    def __init__(self, trial: Trial) -> None:
        self.members = [int(trial.order[0])]
        self._trial, self._samples = trial, trial.samples
        self._duels = 0
        self._owed: dict[_Duel, float] = {}  # the logarithm of the evidence still lacking

    @property
    def proven(self) -> list[int]:
        """The members that have won all their duels."""
        nominees = {nominee for _, nominee in self._owed}
        return [arm for arm in self.members if arm not in nominees]

    def nominate(self, arm: int) -> None:
        """Seat an arm, until it proves different from each member or ceases to look so."""
        expected, risk = self._trial.options.k**2, RISK * self._trial.options.delta
        for member in self.members:
            place = expected + self._duels
            self._owed[member, arm] = np.log(place * (place + 1) / expected / risk)
            self._duels += 1
        self.members.append(arm)

    def pull(self, counts: Floats) -> Plan[Round]:
        """Buy at least `counts`, with what the duels need, and judge the duels."""
        pulls, counts = self._samples.pulls, counts.copy()
        for duel in self._owed:
            stride = np.ceil(_STRIDE * min(pulls[arm] for arm in duel))
            for arm in duel:
                counts[arm] = max(counts[arm], stride)
        bets = self._bets() if self._owed else {}
        round = yield from self._trial.pull(counts)
        if bets:
            self._judge(bets, round)
            self._dismiss()
        return round

    def _bets(self) -> dict[_Duel, Floats]:
        """Bet on each difference seen so far, less the share of it that is noise."""
        squares, _ = self._samples.compare(self.members, self.members)
        means, bets = self._samples.means, {}
        for duel in self._owed:
            seen = means[duel[1]] - means[duel[0]]
            bets[duel] = seen * squares[self._seats(duel)] / (seen @ seen)
        return bets

    def _judge(self, bets: dict[_Duel, Floats], round: Round) -> None:
        rows = {round.arms[row]: row for row in np.flatnonzero(np.isin(round.arms, self.members))}
        for duel, bet in bets.items():
            if duel[0] in rows and duel[1] in rows:
                first, second = rows[duel[0]], rows[duel[1]]
                variance = 1 / round.counts[first] + 1 / round.counts[second]
                difference = round.means[second] - round.means[first]
                self._owed[duel] -= bet @ (difference - bet / 2) / variance
                if self._owed[duel] <= 0:
                    del self._owed[duel]

    def _dismiss(self) -> None:
        _, surprise = self._samples.compare(self.members, self.members)
        gone = {duel[1] for duel in self._owed if surprise[self._seats(duel)] < _DISMISSAL}
        self.members = [arm for arm in self.members if arm not in gone]
        self._owed = {duel: owed for duel, owed in self._owed.items() if gone.isdisjoint(duel)}

    def _seats(self, duel: _Duel) -> tuple[int, int]:
        return self.members.index(duel[0]), self.members.index(duel[1])
