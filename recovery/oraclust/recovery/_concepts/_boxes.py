"""Axis-aligned boxes. Every box that holds a cluster's known rows holds their bounding box."""

from dataclasses import dataclass

import numpy as np

from .._strategy import Assumption, Certificate, Problem, Strategy
from .._types import Floats, Rows

_POOL_CELLS = 2**22  # a smaller pool is faster, but misses the extremes and costs queries
_UNIFORM_EVERY = 8  # rounds


@dataclass(frozen=True)
class Boxes(Assumption):
    """Each cluster is all the points in some axis-aligned box. No margin is needed."""

    def __str__(self) -> str:
        return "a clustering into boxes"

    def strategy(self, problem: Problem) -> Strategy:
        return _BoxStrategy(problem)


class _BoxStrategy(Strategy):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self._features = np.ascontiguousarray(problem.points.T)
        low, high = self._features.min(axis=1) / 2, self._features.max(axis=1) / 2
        self._scales = np.where(high > low, high - low, 1)

    def infer(self, cluster: int) -> None:
        corners = self._features[:, self.seeds[cluster]]
        rows = np.arange(len(self.clusters))
        for values, held in zip(self._features, corners, strict=True):
            rows = rows[(held.min() <= (candidates := values[rows])) & (candidates <= held.max())]
        self.imply(rows, cluster)

    def pick(self, count: int, rng: np.random.Generator) -> Rows:
        """Return rows that lie farthest out along the feature on which most is left open."""
        if not self.seeds or rng.integers(_UNIFORM_EVERY) == 0:
            return super().pick(count, rng)
        pool = super().pick(max(count, _POOL_CELLS // len(self._features)), rng)
        clusters = list(self.seeds)
        homes = np.argmin([self.remoteness(pool, cluster) for cluster in clusters], axis=0)
        sides: list[tuple[int, int]] = []
        for at, cluster in enumerate(clusters):
            if (rows := pool[homes == at]).size:
                beyond = self._beyond(rows, cluster)
                sides += zip(-(beyond > 0).sum(axis=1), rows[beyond.argmax(axis=1)], strict=True)
        picks = dict.fromkeys([*(row for left, row in sorted(sides) if left), *pool[:count]])
        return np.array(list(picks)[:count])

    def remoteness(self, rows: Rows, cluster: int) -> Floats:
        excess: Floats = np.maximum(self._beyond(rows, cluster), 0).sum(axis=0)
        return excess

    def certificate(self, row: int) -> Certificate:
        seeds = np.array(self.seeds[int(self.clusters[row])])
        corners = self._features[:, seeds]
        rows = np.union1d(seeds[corners.argmin(axis=1)], seeds[corners.argmax(axis=1)]).tolist()
        return Certificate(f"in the bounding box of the rows {rows}", tuple(rows))

    def _beyond(self, rows: Rows, cluster: int) -> Floats:
        """Return how far each row lies beyond each side of the cluster's box, by side and row."""
        corners, points = (self._features[:, at] / 2 for at in (self.seeds[cluster], rows))
        low, high = corners.min(axis=1, keepdims=True), corners.max(axis=1, keepdims=True)
        beyond: Floats = (
            np.vstack([low - points, points - high]) / np.tile(self._scales, 2)[:, None]
        )
        return beyond
