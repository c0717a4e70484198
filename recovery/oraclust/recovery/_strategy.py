"""The seam between the loop and whatever turns a few answers into many labels.

A strategy's state depends only on the points and on its `learn` calls. `pick` changes nothing, so
a recovery can be rebuilt from its recorded rounds without picking again.
"""

from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from ._types import Clusters, Rows


class Certificate(NamedTuple):
    """The earlier rows, and their weights, that imply a row's label."""

    rows: tuple[int, ...]
    weights: tuple[float, ...]


class Contradiction(Exception):
    """Under the assumption, `row` would belong to both of `clusters`."""

    def __init__(self, row: int, clusters: tuple[int, int]) -> None:
        super().__init__(row, clusters)
        self.row = row
        self.clusters = clusters


class Strategy(Protocol):
    """Picks rows, takes in answers, and says what follows from them."""

    @property
    def clusters(self) -> Clusters:
        """Each row's cluster so far."""

    @property
    def worth_checking(self) -> bool:
        """Whether the loop should now check `clusters` instead of picking."""

    def round_size(self) -> int:
        """Return how many rows can be asked at once with little waste."""

    def pick(self, count: int, rng: np.random.Generator) -> Rows:
        """Return between one and `count` rows that have not been asked."""

    def learn(self, rows: Rows, clusters: Clusters) -> None:
        """Take in one round's answers, or raise `Contradiction`."""

    def certificate(self, row: int) -> Certificate:
        """Return why an unasked `row` is in its cluster."""


@runtime_checkable
class Assumption(Protocol):
    """A property of the clustering. `str()` names it in a sentence; `repr()` identifies it."""

    def strategy(self, points: NDArray[np.floating[Any]]) -> Strategy:
        """Return a strategy that exploits the property on these points."""
