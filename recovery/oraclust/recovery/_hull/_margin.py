"""The assumption, and the strategy that exploits it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oraclust.errors import InvalidInput

from .._options import is_real
from .._strategy import Certificate, Strategy
from .._types import OPEN, Clusters, Rows
from ._closure import Closure
from ._picking import dimension, pick_by_leverage

_GROWTH = 32  # a round may always add one part in this many to the answers, so rounds stay few
_UNIFORM_EVERY = 4  # stalled rounds


@dataclass(frozen=True)
class HullMargin:
    """Every cluster's convex hull is more than `gamma` times its diameter from all other points.

    Each cluster may measure distance by a seminorm of its own, which need not be known
    (Definition 2 of the paper). So the margin survives any rescaling or rotation of the features.
    A `gamma` that is too small costs queries; one that is too large can give wrong labels, which
    the spot check bounds.
    """

    gamma: float

    def __post_init__(self) -> None:
        if not (is_real(self.gamma) and 0 < self.gamma < np.inf):
            raise InvalidInput(
                f"the hull margin gamma must be a positive number, not {self.gamma!r}"
            )
        object.__setattr__(self, "gamma", float(self.gamma))

    def __str__(self) -> str:
        return f"a hull margin of {self.gamma:.12g}"

    def strategy(self, points: NDArray[np.floating[Any]]) -> Strategy:
        """Return a strategy that infers all that the margin allows before each round."""
        return _HullStrategy(points, self.gamma)


class _HullStrategy:
    def __init__(self, points: NDArray[np.floating[Any]], gamma: float) -> None:
        self._closure = Closure(points, gamma)
        self._corners_needed = dimension(self._closure) + 1
        self._answers = 0
        self._stalled = 0

    @property
    def clusters(self) -> Clusters:
        return self._closure.clusters

    @property
    def worth_checking(self) -> bool:
        return OPEN not in self.clusters

    def round_size(self) -> int:
        if not (seeds := self._closure.seeds):
            return max(1, self._answers)
        # Most clusters cannot grow before they have a full simplex, so asking half of what they
        # lack wastes little. Flat ones need less, so a round at most doubles the answers.
        sizes = np.bincount(self.clusters[self.clusters >= 0])
        lacking = np.maximum(self._corners_needed - sizes[list(seeds)], 0).sum()
        return max(1, min(int(lacking) // 2, self._answers), self._answers // _GROWTH)

    def pick(self, count: int, rng: np.random.Generator) -> Rows:
        rows = np.flatnonzero(self.clusters == OPEN)
        count = min(count, len(rows))
        # The paper's O(log n) bound is for uniform picks, so a share of the rounds keeps to them.
        if not self._closure.seeds or self._stalled == _UNIFORM_EVERY - 1:
            return rng.choice(rows, count, replace=False)
        return pick_by_leverage(self._closure, rows, count, rng)

    def learn(self, rows: Rows, clusters: Clusters) -> None:
        open_before = np.count_nonzero(self.clusters == OPEN)
        self._closure.add(rows, clusters)
        self._answers += len(rows)
        if np.count_nonzero(self.clusters == OPEN) < 0.99 * open_before:
            self._stalled = 0
        elif any(len(self._closure.seeds.get(c, ())) > 2 * self._corners_needed for c in clusters):
            self._stalled = (self._stalled + 1) % _UNIFORM_EVERY
        else:
            self._stalled %= _UNIFORM_EVERY - 1

    def certificate(self, row: int) -> Certificate:
        return self._closure.certificate(row)
