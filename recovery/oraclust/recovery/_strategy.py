"""The seam between the loop and whatever turns a few answers into many labels.

A strategy's state depends only on its `Problem` and on its `learn` calls. `pick` changes nothing,
so a recovery can be rebuilt from its recorded rounds without picking again.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._points import as_points
from ._types import CANNOT_SAY, OPEN, Clusters, Floats, Label, Rows

_GROWTH = 32  # a round may always add one part in this many to the answers, so rounds stay few


class Problem(NamedTuple):
    """What a strategy is given."""

    points: NDArray[Any]
    """As `Assumption.points` returned them."""
    label_of: Callable[[int], Label]
    """Gives the oracle's name for a cluster's number."""
    rng: np.random.Generator
    """For `learn`. It follows from the recovery's seed."""


class Certificate(NamedTuple):
    """Why a row's label is implied: a phrase that follows "it is", and the rows that it names."""

    reason: str
    rows: tuple[int, ...] = ()
    weights: tuple[float, ...] = ()


class Contradiction(Exception):
    """Under the assumption, `row` would belong to both of `clusters`, or if none, to none."""

    def __init__(self, row: int, clusters: tuple[int, int] | tuple[()] = ()) -> None:
        super().__init__(row, clusters)
        self.row = row
        self.clusters = clusters


class Strategy(ABC):
    """Says what follows from the answers. Only `infer` is required: the rest affects the cost.

    Attributes:
        clusters: Each row's cluster so far, numbered from 0. It is negative if there is none.
        seeds: For each cluster, the asked rows that were not implied already.
        answers: The number of answers so far.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.clusters: Clusters = np.full(len(problem.points), OPEN)
        self.seeds: dict[int, list[int]] = {}
        self.answers = 0

    @abstractmethod
    def infer(self, cluster: int) -> None:
        """Call `imply` with what follows, now that `cluster` has gained a seed."""

    def imply(self, rows: Rows, cluster: int) -> Rows:
        """Put `rows` in `cluster`, and return those that were open, or raise `Contradiction`."""
        before = self.clusters[rows]
        if (taken := rows[(before >= 0) & (before != cluster)]).size:
            raise Contradiction(int(taken[0]), (int(self.clusters[taken[0]]), cluster))
        new = np.extract(before == OPEN, rows)
        self.clusters[new] = cluster
        return new

    def members(self, cluster: int) -> Rows:
        """Return the rows that are known to be in `cluster`."""
        return np.flatnonzero(self.clusters == cluster)

    def some_members(self, cluster: int, count: int) -> Rows:
        """Return the cluster's seeds, and up to `count` more of its rows."""
        members = self.members(cluster)
        return np.union1d(self.seeds[cluster], members[:: 1 + len(members) // count])

    def outsiders(self, cluster: int) -> Rows:
        """Return the rows that `cluster` could claim: open ones, and those of other clusters."""
        return np.flatnonzero((self.clusters != cluster) & (self.clusters != CANNOT_SAY))

    def open_rows(self) -> Rows:
        """Return the rows of which nothing is known."""
        return self.members(OPEN)

    def learn(self, rows: Rows, clusters: Clusters) -> None:
        """Take in one round's answers, and infer all that follows."""
        widened = set()
        self.answers += len(rows)
        for row, cluster in zip(rows.tolist(), clusters.tolist(), strict=True):
            if (before := int(self.clusters[row])) == OPEN:
                self.clusters[row] = cluster
                if cluster != CANNOT_SAY:
                    self.seeds.setdefault(cluster, []).append(row)
                    widened.add(cluster)
            elif cluster not in (before, CANNOT_SAY):
                raise Contradiction(row, (before, cluster))
        for cluster in sorted(widened):
            self.infer(cluster)

    def round_size(self) -> int:
        """Return how many rows can be asked at once with little waste."""
        return max(1, self.answers // _GROWTH if self.seeds else self.answers)

    def pick(self, count: int, rng: np.random.Generator) -> Rows:
        """Return between one and `count` open rows. By default they are uniform."""
        rows = self.open_rows()
        return rng.choice(rows, min(count, len(rows)), replace=False)

    def remoteness(self, rows: Rows, cluster: int) -> Floats:
        """Score how unlikely each row is to be in `cluster`. Pairs are tried in this order."""
        return np.full(len(rows), 1 / len(self.seeds[cluster]))

    def certificate(self, row: int) -> Certificate:
        """Return why an unasked `row` is in its cluster."""
        return Certificate("implied by the assumption")


class Assumption(ABC):
    """A property of the clustering. `str()` names it in a sentence; `repr()` identifies it."""

    caveat = ""
    """Any exception to "every label is right", to follow those words."""

    @abstractmethod
    def strategy(self, problem: Problem) -> Strategy:
        """Return a strategy that exploits the property."""

    def points(self, X: Any) -> NDArray[Any]:
        """Return `X` as an array with an entry for each point, or raise `InvalidInput`."""
        return as_points(X)

    def named_labels(self) -> Collection[Label]:
        """Return the labels that it treats in ways of their own."""
        return ()
