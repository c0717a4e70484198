"""CHEATREC, as published (Section 3.1 of the paper): the baseline for the hull strategy.

Each round asks a uniform sample, and expands the hull of its largest cluster by 1 + γ about an
estimate of its centre of mass. The paper leaves the sample's size open, so it doubles whenever a
round settles little.
"""

import numpy as np

from .._strategy import Certificate, Problem, Strategy
from .._types import Clusters, Floats, Rows
from ._flat import Flat, scaled_features
from ._picking import remoteness
from ._polytope import Polytope

_LITTLE = 2  # a round settles little if it implies fewer rows than this many times its sample


class CheatRec(Strategy):
    """`size` is that of the first sample."""

    def __init__(self, problem: Problem, gamma: float, size: int | None) -> None:
        super().__init__(problem)
        self._points = scaled_features(problem.points).T
        self._gamma = gamma
        self._size = size or 10 * (self._points.shape[1] + 1)
        self._sample: Rows = np.empty(0, dtype=np.intp)
        self._rounds: list[tuple[Rows, Rows]] = []

    def round_size(self) -> int:
        return self._size - len(self._sample)

    def infer(self, cluster: int) -> None:
        """Nothing follows until the sample is whole."""

    def learn(self, rows: Rows, clusters: Clusters) -> None:
        super().learn(rows, clusters)
        self._sample = np.append(self._sample, rows[clusters >= 0])
        if len(self._sample) < self._size or not self.open_rows().size:
            return
        sample, self._sample = self._sample, self._sample[:0]
        majority = int(np.bincount(self.clusters[sample]).argmax())
        corners = sample[self.clusters[sample] == majority]
        implied = self.imply(self._expanded(corners, majority), majority)
        self._rounds.append((implied, corners))
        if len(implied) < _LITTLE * self._size:
            self._size *= 2

    def remoteness(self, rows: Rows, cluster: int) -> Floats:
        return remoteness(self, self._points, rows, cluster)

    def certificate(self, row: int) -> Certificate:
        corners = next(corners for implied, corners in self._rounds if row in implied)
        reason = f"in the hull of {len(corners):,} asked rows, expanded {1 + self._gamma:g} times"
        return Certificate(reason, tuple(corners.tolist()))

    def _expanded(self, corners: Rows, cluster: int) -> Rows:
        points = self._points[corners]
        flat = Flat(points, float(np.finfo(self.problem.points.dtype).eps))
        rows = self.outsiders(cluster)
        rows = rows[flat.in_reach(self._points[rows].T, points, self._gamma)]
        whiten = flat.whitening(points)
        if not (hull := whiten(points)).size:
            return rows
        polytope = Polytope(hull, self.problem.rng)
        return np.extract(polytope.holds(whiten(self._points[rows]), 1 + self._gamma), rows)
