"""Recovery under a spherical margin g, at a cost that does not depend on the dimension.

A cluster lies within r of its mean μ, and every other point beyond (1 + g) r. Two rules follow.

1. If weights on known members have the mean c and the variance v, then r² ≥ ‖μ − c‖² + v. So
   wherever μ is, every point within √(v ((1 + g)² − 1)) of c is in the cluster.
2. If a centre c is within Δ of μ and a member lies at R from c, then r ≥ R − Δ, so every point
   within (1 + g)(R − Δ) − Δ of c is in the cluster.

Ashtiani, Kushagra and Ben-David (2016) take c to be the mean of about 1/g² random members. Here it
is the mean of a guess at the whole cluster, which about 1/g random members confirm. If t random
rows all agree with the guess, it errs on at most D = n log(1/δ)/t rows, but for the chance δ. With
η = D/(the guess's size − D), that gives Δ ≤ η · max(r + Δ, the guess's radius). The rule
is weakest at the least r, where r + Δ = R.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ._hull import HullMargin, squared_norms
from ._options import positive
from ._strategy import Assumption, Certificate, Problem, Strategy
from ._types import OPEN, Clusters, Floats, Mask, Rows

_DELTA = 1e-6  # for each cluster; its j-th guess has the share 1/(j (j + 1)) of it
_SAFETY = 1e-9
_BALL_ROWS, _BALL_STEPS = 500, 40
_RECENTRINGS = 3
_FEW_DIMENSIONS = 6
_AMPLE = 0.5  # a margin at which the first rule alone is enough


@dataclass(frozen=True)
class SphericalMargin(Assumption):
    """All other points are over 1 + `gamma` times as far from a cluster's mean as its own are."""

    gamma: float
    caveat = " (but for one chance in a million for each cluster)"

    def __post_init__(self) -> None:
        object.__setattr__(self, "gamma", positive("the spherical margin gamma", self.gamma))

    def __str__(self) -> str:
        return f"a spherical margin of {self.gamma:.12g}"

    def strategy(self, problem: Problem) -> Strategy:
        if self.gamma < _AMPLE and problem.points.shape[1] <= _FEW_DIMENSIONS:
            return HullMargin(self.gamma / 2).strategy(problem)  # which it implies, and costs less
        return _Balls(problem, self.gamma)


class _Guess(NamedTuple):
    inside: Mask
    distances: Floats
    """Of all rows, from the mean of those inside."""


class _Balls(Strategy):
    def __init__(self, problem: Problem, gamma: float) -> None:
        super().__init__(problem)
        points = problem.points.astype(np.float64)
        self._points = np.ldexp(points, -np.frexp(np.abs(points).max())[1], out=points)
        self._gamma = gamma
        self._order = problem.rng.permutation(len(points))
        self._reasons: list[tuple[Rows, Certificate]] = []
        self._guesses: dict[int, _Guess] = {}
        self._attempts = 0

    def infer(self, cluster: int) -> None:
        while True:
            members = self.some_members(cluster, _BALL_ROWS)
            offsets = self._points[members] - self._points[members[0]]
            weights = _widest_weights(offsets)
            variance = weights @ squared_norms(offsets - (mean := weights @ offsets))
            radius = float(np.sqrt(variance * self._gamma * (2 + self._gamma)))
            reason = "in a ball about a weighted mean of known rows, which the cluster must fill"
            certificate = Certificate(reason, tuple(members.tolist()), tuple(weights.tolist()))
            if not self._join(self._distances(members[0], mean), radius, cluster, certificate):
                return

    def learn(self, rows: Rows, clusters: Clusters) -> None:
        super().learn(rows, clusters)
        if not all(map(self._agrees, self.seeds)):
            self._guess_anew()
        for cluster in filter(self._agrees, self.seeds):
            self._confirm(cluster)

    def round_size(self) -> int:
        return max(super().round_size(), self.answers // 8)

    def pick(self, count: int, rng: np.random.Generator) -> Rows:
        """Return each guess's farthest row, which sets R, and then the random rows."""
        edges = [np.where(inside, d, -1).argmax() for inside, d in self._guesses.values()]
        rows = np.append(np.array(edges, dtype=np.intp), self._order)
        rows = rows[self.clusters[rows] == OPEN][: count + len(edges)]
        return np.array(list(dict.fromkeys(rows.tolist()))[:count])

    def remoteness(self, rows: Rows, cluster: int) -> Floats:
        return squared_norms(self._points[rows] - self._points[self.seeds[cluster]].mean(axis=0))

    def certificate(self, row: int) -> Certificate:
        return next(certificate for rows, certificate in self._reasons if row in rows)

    def _agrees(self, cluster: int) -> bool:
        """Return whether the cluster has a guess that fits every label so far."""
        if (guess := self._guesses.get(cluster)) is None:
            return False
        return not (guess.inside != (self.clusters == cluster)).any(where=self.clusters >= 0)

    def _guess_anew(self) -> None:
        """Cut each cluster off at the widest gap between its members and its rivals."""
        for cluster in self.seeds:
            inside = own = self.clusters == cluster
            rivals = (self.clusters >= 0) & ~own
            distances = self._from_mean(own)
            for _ in range(_RECENTRINGS):
                low = distances[own].max()
                high = max(low, distances[rivals].min(initial=np.inf))
                steps = np.sort(distances[(low <= distances) & (distances <= high)])
                cut = steps[np.diff(steps, append=steps[-1]).argmax()]
                before, inside = inside, (distances <= cut) & ~rivals
                if (before == inside).all():
                    break
                distances = self._from_mean(inside)
            self._guesses[cluster] = _Guess(inside, distances)
        self._order = self.problem.rng.permutation(len(self._order))  # drawn after the guesses
        self._attempts += 1

    def _confirm(self, cluster: int) -> None:
        """Apply the second rule. The guess agrees with every label so far."""
        inside, distances = self._guesses[cluster]
        labels = self.clusters[self._order]
        agreed = np.count_nonzero(labels[: np.argmax(labels == OPEN)] >= 0)
        odds = self._attempts * (self._attempts + 1) / _DELTA
        if (errors := len(labels) * np.log(odds) / max(1, agreed)) >= inside.sum() / 2:
            return
        share, members = errors / (inside.sum() - errors), self.members(cluster)
        far = int(members[distances[members].argmax()])
        shift = share * distances.max(where=inside, initial=distances[far])
        radius = (1 + self._gamma) * (distances[far] - shift) - shift
        reason = f"about as near as row {far} to its cluster's mean, as {agreed:,} rows confirm it"
        self._join(distances, radius, cluster, Certificate(reason, (far,)))

    def _from_mean(self, rows: Mask) -> Floats:
        origin = int(rows.argmax())
        return self._distances(origin, (self._points[rows] - self._points[origin]).mean(axis=0))

    def _distances(self, origin: int, offset: Floats) -> Floats:
        blocks = np.array_split(self._points, 1 + self._points.size // 2**18)
        squares = [squared_norms(block - self._points[origin] - offset) for block in blocks]
        return np.sqrt(np.concatenate(squares))

    def _join(self, distances: Floats, radius: float, cluster: int, why: Certificate) -> bool:
        if (rows := self.imply(np.flatnonzero(distances <= radius * (1 - _SAFETY)), cluster)).size:
            self._reasons.append((rows, why))
        return rows.size > 0


def _widest_weights(points: Floats) -> Floats:
    """Return weights of nearly the largest variance, by Frank-Wolfe steps from equal ones."""
    weights = np.full(len(points), 1 / len(points))
    for _ in range(_BALL_STEPS):
        squares = squared_norms(points - weights @ points)
        if not squares[far := squares.argmax()]:
            break
        step = max(0, (1 - weights @ squares / squares[far]) / 2)
        weights *= 1 - step
        weights[far] += step
    return weights
