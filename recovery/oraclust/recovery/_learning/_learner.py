"""What the check needs of a model."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._types import Clusters, Floats, Rows

Singles: TypeAlias = NDArray[np.float32]

_ROWS_AT_ONCE = 16_384
_CELLS_AT_ONCE = 2**22
_SUREST = 30.0  # log-odds


class Guesses(NamedTuple):
    """The likeliest cluster of each of some rows, and its log-odds against all the others."""

    clusters: Clusters
    odds: Floats

    @classmethod
    def by(cls, logits: Callable[[Rows], Singles], rows: Rows, classes: int) -> "Guesses":
        """Return the guesses that `logits`, with a column for each of `classes`, makes."""
        guesses = cls(np.empty(len(rows), dtype=np.intp), np.empty(len(rows)))
        size = min(_ROWS_AT_ONCE, 1 + _CELLS_AT_ONCE // classes)
        for block in (slice(start, start + size) for start in range(0, len(rows), size)):
            scores = logits(rows[block])
            guesses.clusters[block] = best = scores.argmax(axis=1)
            ratios = np.exp(scores - scores.max(axis=1, keepdims=True))
            ratios[np.arange(len(best)), best] = np.exp(-_SUREST)
            guesses.odds[block] = -np.log(ratios.sum(axis=1))
        return guesses


class Learner(Protocol):
    """A model of the clusters, by row."""

    def fit(self, rows: Rows, clusters: Clusters) -> None:
        """Learn from all the labelled rows. Those of the last call come first, in its order."""

    def guess(self, rows: Rows) -> Guesses:
        """Return a guess for each of `rows`."""

    def logits(self, rows: Rows) -> Singles:
        """Return each row's log-probability of each cluster, up to a constant."""
