"""Catches a sigma that is understated: on average, or along the line between any two centres.

For a standard sub-Gaussian w and any ratio r > 1, exp(w²(1 − 1/r)/2)/√r has a mean of at most 1.
The blocks of an arm scatter less about their own mean than about the true one. So with one factor
for each block, the product stays below a supermartingale, however the pulls were chosen.
"""

import numpy as np
from scipy.spatial.distance import pdist

from oraclust.errors import AssumptionViolated

from .._types import Floats
from ._options import ArmOptions
from ._samples import Round, Samples

RISK = 0.01
"""The share of δ for refusing a true sigma."""

_RATIOS = 1 + np.geomspace(1 / 64, 64, 7)[:, None]


class NoiseWatch:
    """Raises `AssumptionViolated` from either `add` method, once the scatter is proof enough."""

    def __init__(self, options: ArmOptions, n_arms: int, dimension: int) -> None:
        self._options = options
        self._blocks = Samples(n_arms, dimension)
        self._scatter = self._count = 0.0
        self._centres: Floats | None = None
        self._scatter_between: Floats | float = 0.0  # for each pair of centres
        self._count_between = 0

    def aim(self, centres: Floats) -> None:
        """From now on, watch the directions between these centres too. Call it once at most."""
        # The directions follow the noise so far, so no later block may be compared with it.
        self._blocks = Samples(*self._blocks.means.shape)
        self._centres = centres if len(centres) > 1 else None

    def add(self, round: Round) -> None:
        """Take in any round."""
        self._judge(self._blocks.add(round))

    def add_twins(self, first: Round, second: Round) -> None:
        """Take in two equal rounds, both fixed beforehand. Their difference is pure noise."""
        self._judge((first.means - second.means) * np.sqrt(first.counts / 2)[:, None])

    def _judge(self, residuals: Floats) -> None:
        self._scatter += float(np.vdot(residuals, residuals))
        self._count += residuals.size
        self._test(np.array([self._scatter]), self._count, "on average")
        if self._centres is not None:
            along = pdist(self._centres @ residuals.T, "sqeuclidean")
            lengths = pdist(self._centres, "sqeuclidean")
            self._scatter_between += along / np.where(lengths, lengths, np.inf)
            self._count_between += len(residuals)
            self._test(self._scatter_between, self._count_between, "between the groups' centres")

    def _test(self, scatters: Floats, count: float, where: str) -> None:
        evidence = (scatters * (1 - 1 / _RATIOS) - count * np.log(_RATIOS)) / 2
        if evidence.max() > np.log(2 * evidence.size / (RISK * self._options.delta)):
            sigma = self._options.sigma
            raise AssumptionViolated(
                f"sigma = {sigma:g} understates the noise: {where}, one pull varies by "
                f"{sigma * np.sqrt(scatters.max() / count):.3g} or more. Give a larger sigma."
            )
