"""The evidence against "arm a is in group j", for every arm and group.

The arms stand in a fixed order, representatives first. In each round, an arm's fresh mean is
compared with that round's pulls of the earlier arms labelled j. With Z the difference, of n and m
pulls, the evidence is multiplied by a mixture of exp((b·Z − |b|²/2)/v), where v = 1/n + 1/m. The
bets b, their weights and the counts are all fixed before the round.

Invariant: the evidence is what the present labels give, in past rounds too.

So if any labels are wrong, the first wrong arm has only right ones before it, and its evidence
against its true group is what the true labels would give. That is one supermartingale for each arm,
whatever was guessed on the way, and it ever reaches 1/α with a chance of at most α.
"""

import numpy as np
import scipy

from .._types import Clusters, Floats, Rows
from ._centres import Guess
from ._samples import Round

_HEDGE = 0.35


class Bets:
    """Against group j, one bet for each other group i: about cᵢ − cⱼ, which gains fastest.

    But an arm must wait for the slowest of its rivals, which is the one that its noise has drawn it
    towards. So each bet leans a little less on cⱼ, and more on what i's near rivals have in common.
    """

    def __init__(self, centres: Floats) -> None:
        squares = scipy.spatial.distance.cdist(centres, centres, "sqeuclidean") + 1e-300
        np.fill_diagonal(squares, np.inf)
        nearness = (squares.min(axis=1, keepdims=True) / squares) ** 4
        self._centres = centres
        self._rivals = nearness @ centres / nearness.sum(axis=1, keepdims=True)

    def against(self, group: int) -> Floats:
        """Return a row for each group that the arm might truly be in."""
        centre = self._centres[group]
        bets: Floats = self._centres - centre + _HEDGE * (centre - self._rivals)
        return bets

    def rates(self) -> Floats:
        """Return at [i, j] the mean gain from one pull of an arm of group i, against group j."""
        centres, groups = self._centres, range(len(self._centres))
        gains = [np.vecdot(b := self.against(j), centres - centres[j] - b / 2) for j in groups]
        rates: Floats = np.column_stack(gains).clip(min=1e-18)
        return rates


class Evidence:
    """All rounds' wagers. It speaks in logarithms."""

    def __init__(self, order: Rows, k: int) -> None:
        self._places, self._k = np.argsort(order), k
        self._wagers: list[_Wager] = []

    def add(self, round: Round, guess: Guess, bets: Bets) -> None:
        """Take in a round, with the guess and the bets that were made before it."""
        projected = round._replace(means=round.means @ guess.basis)
        in_order = projected.part(np.argsort(self._places[round.arms]))
        self._wagers.append(_Wager(in_order, bets, guess.scores[in_order.arms].T.copy()))

    def under(self, labels: Clusters) -> Floats:
        """Return the evidence by arm and group, with references drawn from these labels."""
        total = np.zeros((len(labels), self._k))
        for wager in self._wagers:
            total[wager.round.arms] += wager.gains(labels[wager.round.arms])
        return total


class _Wager:
    """One round, with its arms in order. `scores` has a row for each group, to weigh its bet."""

    def __init__(self, round: Round, bets: Bets, scores: Floats) -> None:
        self.round, self._bets, self._scores = round, bets, scores
        self._labels = np.full(len(round.arms), -1)
        self._gains = np.zeros(scores.T.shape)

    def gains(self, labels: Clusters) -> Floats:
        changed = labels != self._labels
        for group in {*labels[changed].tolist(), *self._labels[changed].tolist()} - {-1}:
            self._gains[:, group] = self._against(group, labels)
        self._labels = labels
        return self._gains

    def _against(self, group: int, labels: Clusters) -> Floats:
        differences, precisions = self.round.against_earlier(labels == group)
        others = np.arange(len(self._scores)) != group
        bets, scores = self._bets.against(group)[others], self._scores[others]
        scores -= scores.max(axis=0)
        wins = (bets @ differences.T - np.vecdot(bets, bets)[:, None] / 2) * precisions
        return _log_sum_exp(scores + wins) - _log_sum_exp(scores)


def _log_sum_exp(values: Floats) -> Floats:
    """Sum down the columns. SciPy's function takes several times as long."""
    top = values.max(axis=0)
    total: Floats = top + np.log(np.exp(np.maximum(values - top, -700)).sum(axis=0))
    return total
