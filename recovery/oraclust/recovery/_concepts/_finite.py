"""Any finite concept class.

A concept is *live* for a cluster while it holds the cluster's rows and none of another's. A row is
implied when every live concept holds it. Theorem 4 also strikes out the concepts that are a part of
no whole clustering, which is done here whenever a bounded search can settle it.
"""

from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from oraclust.errors import InvalidInput

from .._points import as_objects
from .._strategy import Assumption, Certificate, Contradiction, Problem, Strategy
from .._types import CANNOT_SAY, Clusters, Floats, Mask, Rows
from ._matrix import as_concepts, as_sets

_MOST_STEPS = 200_000


class Concepts(Assumption):
    """Each cluster is one of these sets of points.

    Args:
        matrix: Of 0 and 1, with a row for each concept and a column for each point.
    """

    def __init__(self, matrix: ArrayLike) -> None:
        self.matrix = as_concepts(matrix)
        if (homeless := np.flatnonzero(~self.matrix.any(axis=0))).size:
            raise InvalidInput(f"no concept holds point {homeless[0]}, so it can be in no cluster")

    def __str__(self) -> str:
        return f"a clustering by {len(self.matrix):,} given concepts"

    def __repr__(self) -> str:
        digest = sha256(self.matrix.tobytes()).hexdigest()[:16]
        return "Concepts({} × {}, digest {})".format(*self.matrix.shape, digest)

    def points(self, X: Any) -> NDArray[Any]:
        if len(points := as_objects(X)) != self.matrix.shape[1]:
            raise InvalidInput(
                f"X has {len(points):,} points, but the concepts have {self.matrix.shape[1]:,} "
                "columns. They need one for each point."
            )
        return points

    def strategy(self, problem: Problem) -> Strategy:
        return _ConceptStrategy(problem, self.matrix)


class _ConceptStrategy(Strategy):
    def __init__(self, problem: Problem, matrix: Mask) -> None:
        super().__init__(problem)
        self._matrix = matrix
        self._live: dict[int, Rows] = {}

    def infer(self, cluster: int) -> None:
        self._live.setdefault(cluster, np.arange(len(self._matrix)))

    def learn(self, rows: Rows, clusters: Clusters) -> None:
        super().learn(rows, clusters)
        # What one cluster gains is lost to the others, so all are inferred together.
        while self._live and (self._narrow() or self._strike_out()):
            pass

    def pick(self, count: int, rng: np.random.Generator) -> Rows:
        """Return the rows that split the live concepts most evenly."""
        rows = rng.permutation(self.open_rows())
        shares = [1 - self.remoteness(rows, cluster) for cluster in self._live]
        bits = sum(
            (scipy.special.entr(share) + scipy.special.entr(1 - share) for share in shares),
            np.zeros(len(rows)),
        )
        return rows[np.argsort(-bits, kind="stable")[:count]]

    def remoteness(self, rows: Rows, cluster: int) -> Floats:
        shares: Floats = self._matrix[self._live[cluster]].mean(axis=0)
        return 1 - shares[rows]

    def certificate(self, row: int) -> Certificate:
        seeds = self.seeds[int(self.clusters[row])]
        reason = f"with the rows {seeds} in every clustering by the concepts that fits the answers"
        return Certificate(reason, tuple(seeds))

    def _narrow(self) -> bool:
        """Apply the rule once to each cluster, and return whether anything changed."""
        changed = False
        for cluster, live in self._live.items():
            known = np.flatnonzero(self.clusters >= 0)
            fits = (self._matrix[np.ix_(live, known)] == (self.clusters[known] == cluster)).all(1)
            if not fits.any():
                raise Contradiction(self.seeds[cluster][-1])
            self._live[cluster] = live = live[fits]
            changed |= self.imply(np.flatnonzero(self._matrix[live].all(axis=0)), cluster).size > 0
        return changed

    def _strike_out(self) -> bool:
        """Keep the concepts that are in a whole clustering, and return whether any were not."""
        counted = self._matrix[:, self.clusters != CANNOT_SAY]
        unclaimed = counted[~self._matrix[:, self.clusters >= 0].any(axis=1)]
        choices = [as_sets(counted[live]) for live in self._live.values()]
        with suppress(_TooHard):
            whole = list(_Search(as_sets(unclaimed)).clusterings(choices, 2 ** len(counted.T) - 1))
            if not whole:
                raise Contradiction(max(self.seeds.items())[1][-1])
            before = sum(map(len, choices))
            for cluster, used in zip(list(self._live), np.transpose(whole), strict=True):
                self._live[cluster] = self._live[cluster][np.unique(used)]
            return sum(map(len, self._live.values())) < before
        return False


class _TooHard(Exception):
    pass


class _Search:
    """Finds clusterings, in which clusters that have no answer yet are any of `spare`."""

    def __init__(self, spare: list[int]) -> None:
        self._spare = spare
        self._steps = _MOST_STEPS
        self._covered = {0: True}

    def clusterings(self, choices: list[list[int]], rest: int) -> Iterator[tuple[int, ...]]:
        """Yield the positions of disjoint sets, one from each of `choices`, that fit `rest`."""
        stack: list[tuple[tuple[int, ...], int]] = [((), rest)]
        while stack:
            chosen, rest = stack.pop()
            if len(chosen) < len(choices):
                sets = self._spend(choices[len(chosen)])
                stack += [((*chosen, i), rest ^ s) for i, s in enumerate(sets) if s & rest == s]
            elif self._can_cover(rest):
                yield chosen

    def _can_cover(self, rows: int) -> bool:
        if rows not in self._covered:
            stack, seen = [rows], {rows}
            while stack and 0 not in seen:
                rest = stack.pop()
                fitting = (
                    s for s in self._spend(self._spare) if s & rest & -rest and s & rest == s
                )
                stack += (smaller := {rest ^ s for s in fitting} - seen)
                seen |= smaller
            self._covered[rows] = 0 in seen
        return self._covered[rows]

    def _spend(self, sets: list[int]) -> list[int]:
        self._steps -= 1 + len(sets)
        if self._steps < 0:
            raise _TooHard
        return sets
