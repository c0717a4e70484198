"""Looks for the groups that have no representative yet. Nothing here affects more than the cost.

A missing group may be close to a known one, which takes many pulls of a few arms to see, or rare,
which takes a few pulls of many. The search pays for both, and follows up whatever looks new.
"""

import math

import numpy as np

from .._types import Floats
from ._panel import Panel
from ._trial import Trial

_NOMINATION = 3.5  # the surprise that earns an arm its duels
_GROWTH = 1.15  # of the depth, each round
_LEAD = 8.0  # a member's pulls, over the depth
_DEEP_PER_GROUP = 3
_CHASE = 2.0  # an arm's due grows by this power of 1/p, where p is its chance of looking so new


def noticing(dimension: int) -> float:
    """Return about the pulls at which an arm that is one sigma from a known mean starts to show."""
    return 2 * (2 + math.sqrt(dimension))


class Scout:
    """Plans the search. The first 3k arms get a growing *depth* of pulls, and later ones less."""

    def __init__(self, trial: Trial, panel: Panel) -> None:
        self._samples, self._panel, self._k = trial.samples, panel, trial.options.k
        self._shares = np.minimum(_DEEP_PER_GROUP * self._k / (np.argsort(trial.order) + 1), 1)
        self._depth = 1.0

    def counts(self) -> Floats:
        """Nominate the arms that look new, and return the search's next pulls of every arm."""
        pulls, novelty = self._samples.pulls, self._nominate()
        counts = np.zeros_like(pulls)
        while len(self._panel.members) < self._k and not counts.any():
            self._depth *= _GROWTH
            wanted = np.minimum(self._spread() * np.exp(_CHASE * novelty), _LEAD * self._depth)
            wanted[self._panel.members] = _LEAD * self._depth
            counts = np.clip(np.floor(wanted - pulls), 0, pulls + 1)
        return counts

    def _nominate(self) -> Floats:
        """Fill the panel with the most surprising arms, and return every arm's surprise."""
        panel, compare = self._panel, self._samples.compare
        novelty: Floats = compare(panel.members)[1].min(axis=1)
        while len(panel.members) < self._k and novelty.max() > _NOMINATION:
            panel.nominate(arm := int(novelty.argmax()))
            novelty = np.minimum(novelty, compare([arm])[1][:, 0])
        return novelty

    def _spread(self) -> Floats:
        """Return each arm's due. Once the depth would show a gap like those seen, widen faster."""
        due: Floats = self._depth * self._shares
        if len(proven := self._panel.proven) < 2:
            return due
        squares = self._samples.compare(proven, proven)[0][np.triu_indices(len(proven), 1)]
        enough = noticing(self._samples.dimension) / max(squares.min(), 1e-18)
        return np.maximum(due, np.minimum(enough, due * self._depth / enough), out=due)
