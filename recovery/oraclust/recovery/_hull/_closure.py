"""Applies the rule of inference until nothing more follows.

Invariants:

1. A row joins a cluster only by an answer, or by a verified proof from rows that joined before it.
2. After `add`, no cluster implies a row outside itself: each is at its fixed point.
3. A row that two clusters claim raises `Contradiction`.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._strategy import Certificate, Contradiction
from .._types import CANNOT_SAY, OPEN, Clusters, Floats, Rows
from ._flat import Flat, squared_norms
from ._region import Proofs, Region, spanning
from ._simplex import extremes

_SAMPLE = 1024  # members that set a cluster's coordinates
_MOST_DIRECTIONS = 512  # along which a cluster's outline is traced

# While a cluster is small its hull changes fast, so its region is rebuilt after modest growth.
_SMALL = 8000
_GROWTH = 0.2
_LEAST_GROWTH = 100


class Closure:
    """Every row's cluster, as far as the answers and a hull margin of `gamma` determine it.

    Attributes:
        points: The points, each feature scaled exactly, by a power of two, to about ±1.
        eps: The relative precision of the points as they were given.
        clusters: Each row's cluster.
        seeds: For each cluster, the asked rows that were not implied already.
    """

    def __init__(self, points: NDArray[np.floating[Any]], gamma: float) -> None:
        self._features = np.array(points.T, dtype=np.float64, order="C")
        _, exponents = np.frexp(np.abs(self._features).max(axis=1, keepdims=True))
        np.ldexp(self._features, -exponents, out=self._features)
        self.points: Floats = self._features.T
        self.clusters: Clusters = np.full(len(points), OPEN)
        self.seeds: dict[int, list[int]] = {}
        self._gamma = gamma
        self.eps = float(np.finfo(points.dtype).eps)
        self._proofs: list[Proofs] = []

    def add(self, rows: Rows, clusters: Clusters) -> None:
        """Take in answers, and infer all that follows."""
        widened = set()
        for row, cluster in zip(rows.tolist(), clusters.tolist(), strict=True):
            if (before := int(self.clusters[row])) == OPEN:
                self.clusters[row] = cluster
                if cluster != CANNOT_SAY:
                    self.seeds.setdefault(cluster, []).append(row)
                    widened.add(cluster)
            elif cluster not in (before, CANNOT_SAY):
                raise Contradiction(row, (before, cluster))
        for cluster in sorted(widened):
            self._close(cluster)

    def certificate(self, row: int) -> Certificate:
        """Return the proof by which `row` joined its cluster."""
        proofs = next(proofs for proofs in self._proofs if row in proofs.points)
        at = np.flatnonzero(proofs.points == row)[0]
        return Certificate(tuple(proofs.corners[at].tolist()), tuple(proofs.weights[at].tolist()))

    def _close(self, cluster: int) -> None:
        # Implied points lie in the affine hull of the seeds, so only seeds can raise its rank.
        flat = Flat(self._at(np.array(self.seeds[cluster])), self.eps)
        while self._widen(cluster, flat):
            pass

    def _widen(self, cluster: int, flat: Flat) -> bool:
        """Add some of what the cluster implies, and return whether there was any."""
        members = np.flatnonzero(self.clusters == cluster)
        points = self._at(members)
        rows = self._in_reach(cluster, points, flat)
        if not rows.size:
            return False
        sample = np.union1d(self.seeds[cluster], _thinned(members, _SAMPLE))
        whiten = flat.whitening(self._at(sample))
        inner, outer = whiten(points), whiten(self._at(rows))
        radius = (1 + 2 * self._gamma) * np.sqrt(squared_norms(inner).max())
        near = _interleaved(np.flatnonzero(np.sqrt(squared_norms(outer)) <= radius))
        if not near.size:
            return False
        rows, outer = rows[near], outer.T.take(near, axis=1).T

        enough = max(_LEAST_GROWTH, _GROWTH * len(members)) if len(members) < _SMALL else np.inf
        for corners in _outlines(inner, np.searchsorted(members, sample), outer):
            region, found = Region(inner[corners], self._gamma), 0
            for proofs in region.prove(outer):
                implied = rows[proofs.points]
                self._join(cluster, implied, members[corners[proofs.corners]], proofs.weights)
                if (found := found + len(implied)) >= enough:
                    break
            if found:
                return True
        return False

    def _in_reach(self, cluster: int, members: Floats, flat: Flat) -> Rows:
        """Return the rows outside the cluster that lie in its flat and its widened bounding box."""
        low, high = members.min(axis=0), members.max(axis=0)
        reach = self._gamma * (high - low) + flat.tolerance
        inside = (self.clusters != cluster) & (self.clusters != CANNOT_SAY)
        for values, least, most in zip(self._features, low - reach, high + reach, strict=True):
            inside &= (least <= values) & (values <= most)
        rows = np.flatnonzero(inside)
        return rows[flat.holds(self._at(rows))]

    def _join(self, cluster: int, rows: Rows, corners: Rows, weights: Floats) -> None:
        if (taken := rows[self.clusters[rows] != OPEN]).size:
            raise Contradiction(int(taken[0]), (int(self.clusters[taken[0]]), cluster))
        if rows.size:
            self.clusters[rows] = cluster
            self._proofs.append(Proofs(rows, corners, weights))

    def _at(self, rows: Rows) -> Floats:
        return self._features.take(rows, axis=1).T


def _outlines(members: Floats, sample: Rows, candidates: Floats) -> Iterator[Rows]:
    """Yield a few extreme members, which do nearly all the work, then all, to leave no doubt."""
    count = min(_MOST_DIRECTIONS, (members.shape[1] + 1) ** 3)
    if len(members) > 2 * count:
        directions = np.concatenate([candidates[:count], members[sample]])[:count]
        simplex = sample[spanning(members[sample])]
        yield np.unique(np.concatenate([simplex, *extremes(members, directions)]))
    yield np.arange(len(members))


def _thinned(rows: Rows, count: int) -> Rows:
    return rows[:: 1 + len(rows) // count]


def _interleaved(rows: Rows) -> Rows:
    """Reorder `rows` so that each stretch of the result samples them evenly, even if sorted."""
    stride = 1 + len(rows) // _SAMPLE
    return np.concatenate([rows[start::stride] for start in range(stride)])
