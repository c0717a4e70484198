"""What the pulls so far say of each arm. Every vector in this package is in units of sigma."""

from typing import NamedTuple

import numpy as np
import scipy

from .._types import Floats, Mask, Rows


class Round(NamedTuple):
    """The mean of `counts[i]` fresh samples of each arm `arms[i]`. No arm appears twice."""

    arms: Rows
    counts: Floats
    means: Floats

    def part(self, rows: Mask | Rows) -> "Round":
        """Return some rows."""
        return Round(self.arms[rows], self.counts[rows], self.means[rows])

    def against_earlier(self, members: Mask) -> tuple[Floats, Floats]:
        """Compare each row with its *reference*: the pooled mean of the `members` before it.

        Return the differences, and their precisions 1/(1/n + 1/m), which are 0 with no reference.
        """
        weights = self.counts[members]
        sums = np.zeros((len(weights) + 1, self.means.shape[1]))
        np.cumsum(self.means[members] * weights[:, None], axis=0, out=sums[1:])
        earlier: Rows = np.cumsum(members) - members
        pooled = np.append(0, np.cumsum(weights))
        references = (sums / np.maximum(pooled, 1)[:, None])[earlier]
        pooled = pooled[earlier]
        return self.means - references, self.counts * pooled / (self.counts + pooled)


class Samples:
    """Running totals by arm."""

    def __init__(self, n_arms: int, dimension: int) -> None:
        self.dimension = dimension
        self.pulls = np.zeros(n_arms)
        self.means = np.zeros((n_arms, dimension))
        self._repeats = np.zeros(n_arms)  # blocks after the first
        self._scatter = np.zeros(n_arms)

    def add(self, round: Round) -> Floats:
        """Take in a round. Return how far each block is from its arm's past, scaled as one pull.

        The squares of these residuals add up to the scatter of the blocks (Welford's update).
        """
        arms, before = round.arms, self.pulls[round.arms]
        step, share = round.means - self.means[arms], round.counts / (before + round.counts)
        residuals: Floats = np.sqrt(before * share)[:, None] * step
        self.means[arms] += share[:, None] * step
        self.pulls[arms] += round.counts
        self._repeats[arms] += before > 0
        self._scatter[arms] += np.vecdot(residuals, residuals)
        return residuals

    def variances(self) -> Floats:
        """Estimate each arm's variance per coordinate, which may be far below sigma's.

        It is the estimate from all arms, moved as little as the arm's own blocks demand.
        """
        freedom = self.dimension * self._repeats
        pooled = (self._scatter.sum() + 1) / (freedom.sum() + 1)
        own = self._scatter / np.maximum(freedom, 1)
        leeway = np.exp(2 * np.sqrt(2 / np.maximum(freedom, 1)))  # two standard errors
        estimate: Floats = np.where(freedom, np.clip(pooled, own / leeway, own * leeway), pooled)
        return estimate.clip(max=1)

    def compare(self, others: list[int], arms: list[int] | None = None) -> tuple[Floats, Floats]:
        """Return two matrices of `arms`, by default all, against `others`: estimates of the squared
        distances, and their *surprise*, which is roughly −ln p if the true means are equal.
        """
        rows = slice(None) if arms is None else arms
        blur = 1 / np.maximum(self.pulls, 1e-30)
        bias = self.dimension * self.variances() * blur
        seen = scipy.spatial.distance.cdist(self.means[rows], self.means[others], "sqeuclidean")
        squares = np.maximum(seen - bias[rows, None] - bias[others], 0)
        excess = squares / (self.dimension * (blur[rows, None] + blur[others]))
        return squares, self.dimension / 2 * (excess - np.log1p(excess))
