"""Applies the rule of inference until nothing more follows.

Invariants:

1. A row joins a cluster only by an answer, or by a verified proof from rows that joined before it.
2. After `learn`, no cluster implies a row outside itself: each is at its fixed point.
3. A row that two clusters claim raises `Contradiction`.
"""

from collections.abc import Iterator

import numpy as np

from .._strategy import Certificate, Problem, Strategy
from .._types import Floats, Rows
from ._flat import Flat, scaled_features, squared_norms
from ._region import Proofs, Region, spanning
from ._simplex import extremes

_SAMPLE = 1024  # members that set a cluster's coordinates
_MOST_DIRECTIONS = 512  # along which a cluster's outline is traced

# While a cluster is small its hull changes fast, so its region is rebuilt after modest growth.
_SMALL = 8000
_GROWTH = 0.2
_LEAST_GROWTH = 100


class Closure(Strategy):
    """Every row's cluster, as far as the answers and a hull margin of `gamma` determine it.

    Attributes:
        points: The points, each feature scaled to about ±1.
        eps: The relative precision of the points as they were given.
    """

    def __init__(self, problem: Problem, gamma: float) -> None:
        super().__init__(problem)
        self._features = scaled_features(problem.points)
        self.points: Floats = self._features.T
        self._gamma = gamma
        self.eps = float(np.finfo(problem.points.dtype).eps)
        self._proofs: list[Proofs] = []

    def certificate(self, row: int) -> Certificate:
        proofs = next(proofs for proofs in self._proofs if row in proofs.points)
        at = np.flatnonzero(proofs.points == row)[0]
        rows, weights = tuple(proofs.corners[at].tolist()), tuple(proofs.weights[at].tolist())
        terms = ", ".join(map("{:.3g} × row {}".format, weights, rows))
        return Certificate(f"implied by {terms}", rows, weights)

    def infer(self, cluster: int) -> None:
        # Implied points lie in the affine hull of the seeds, so only seeds can raise its rank.
        flat = Flat(self._at(np.array(self.seeds[cluster])), self.eps)
        while self._widen(cluster, flat):
            pass

    def _widen(self, cluster: int, flat: Flat) -> bool:
        """Add some of what the cluster implies, and return whether there was any."""
        members = self.members(cluster)
        points = self._at(members)
        rows = self.outsiders(cluster)
        rows = rows[flat.in_reach(self._features, points, self._gamma)[rows]]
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

    def _join(self, cluster: int, rows: Rows, corners: Rows, weights: Floats) -> None:
        if self.imply(rows, cluster).size:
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
