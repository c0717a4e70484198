"""Catches a sigma that is understated: on average, or along the line between any two centres.

For a standard sub-Gaussian w and any ratio r > 1, exp(w²(1 − 1/r)/2)/√r has a mean of at most 1.
The blocks of an arm scatter less about their own mean than about the true one. So with one factor
for each block, the product stays below a supermartingale, however the pulls were chosen.

An arm's first block shows no scatter but still has its factor, which blunts the test when arms are
pulled once or twice. Twin rounds waste no factor, so they have a test of their own.
"""

from dataclasses import dataclass, field

import numpy as np
import scipy

from oraclust.errors import AssumptionViolated

from .._types import Floats
from ._options import ArmOptions
from ._samples import Round, Samples

RISK = 0.01
"""The share of δ for refusing a true sigma."""

_TESTS = 3
_RATIOS = 1 + np.geomspace(1 / 64, 64, 7)[:, None]
_GROSS_RATIO, _ODDS_AGAINST_GROSS = 2.0, 40.0


@dataclass
class _Scatter:
    """Sums of squared residuals, one for each direction that is watched."""

    where: str
    squares: Floats = field(default_factory=lambda: np.zeros(1))
    factors: int = 0
    freedom: int = 0

    def add(self, squares: Floats | float, factors: int, freedom: int) -> None:
        self.squares = self.squares + squares
        self.factors += factors
        self.freedom += freedom

    def evidence(self, ratios: Floats | float, count: int) -> Floats:
        """Return the logarithm of the odds that the variance is `ratios` rather than 1."""
        odds: Floats = (self.squares * (1 - 1 / ratios) - count * np.log(ratios)) / 2
        return odds


class NoiseWatch:
    """Raises `AssumptionViolated` from either `add` method, once the scatter is proof enough."""

    def __init__(self, options: ArmOptions, n_arms: int, dimension: int) -> None:
        self._options = options
        self._blocks = Samples(n_arms, dimension)
        self._centres: Floats | None = None
        self._average = _Scatter("on average")
        self._between, self._twins = (_Scatter("between the groups' centres") for _ in range(2))

    @property
    def in_doubt(self) -> bool:
        """Whether the variance between some two centres may yet be twice what sigma says."""
        return self._centres is not None and all(
            scatter.evidence(_GROSS_RATIO, scatter.freedom).max() > -np.log(_ODDS_AGAINST_GROSS)
            for scatter in (self._between, self._twins)
        )

    def aim(self, centres: Floats) -> None:
        """From now on, watch the directions between these centres too. Call it once at most."""
        # The directions follow the noise so far, so no later block may be compared with it.
        self._blocks = Samples(*self._blocks.means.shape)
        self._centres = centres if len(centres) > 1 else None

    def add(self, round: Round) -> None:
        """Take in any round."""
        repeats = np.count_nonzero(self._blocks.pulls[round.arms])
        self._judge(self._blocks.add(round), int(repeats), [self._between])

    def add_twins(self, first: Round, second: Round) -> None:
        """Take in two equal rounds, both fixed beforehand. Their difference is pure noise."""
        residuals = (first.means - second.means) * np.sqrt(first.counts / 2)[:, None]
        self._judge(residuals, len(residuals), [self._between, self._twins])

    def _judge(self, residuals: Floats, freedom: int, aimed: list[_Scatter]) -> None:
        squares = float(np.vdot(residuals, residuals))
        self._average.add(squares, residuals.size, freedom * residuals.shape[1])
        self._test(self._average)
        if self._centres is not None:
            lengths = scipy.spatial.distance.pdist(self._centres, "sqeuclidean")
            along = scipy.spatial.distance.pdist(self._centres @ residuals.T, "sqeuclidean")
            for scatter in aimed:
                scatter.add(along / np.where(lengths, lengths, np.inf), len(residuals), freedom)
                self._test(scatter)

    def _test(self, scatter: _Scatter) -> None:
        evidence = scatter.evidence(_RATIOS, scatter.factors)
        if evidence.max() > np.log(_TESTS * evidence.size / (RISK * self._options.delta)):
            sigma = self._options.sigma
            seen = sigma * np.sqrt(scatter.squares.max() / scatter.freedom)
            raise AssumptionViolated(
                f"sigma = {sigma:g} understates the noise: {scatter.where}, one pull varies by "
                f"about {seen:.3g}. Give a larger sigma."
            )
