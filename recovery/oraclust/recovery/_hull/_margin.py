"""The assumption, and the strategy that exploits it."""

import math
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Literal, Self

import numpy as np

from oraclust.errors import InvalidInput

from .._options import check_choice, positive, whole_number
from .._strategy import Assumption, Problem, Strategy
from .._types import OPEN, Clusters, Floats, Rows
from ._closure import Closure
from ._picking import dimension, pick_by_leverage, remoteness

_UNIFORM_EVERY = 4  # stalled rounds


@dataclass(frozen=True)
class HullMargin(Assumption):
    """Every cluster's convex hull is more than `gamma` times its diameter from all other points.

    Each cluster may measure distance by a seminorm of its own, which need not be known
    (Definition 2 of the paper). So the margin survives any rescaling or rotation of the features.
    A `gamma` that is too small costs queries; one that is too large can give wrong labels, which
    the spot check bounds.

    Args:
        method: "cheatrec" runs the paper's algorithm, which costs far more queries.
        sample_size: That of its first round.
    """

    gamma: float
    method: Literal["auto", "cheatrec"] = field(default="auto", kw_only=True)
    sample_size: int | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "gamma", positive("the hull margin gamma", self.gamma))
        check_choice("method", self.method, ["auto", "cheatrec"])
        if whole_number("sample_size", self.sample_size, least=1) and self.method == "auto":
            raise InvalidInput("sample_size is only for method='cheatrec'")

    @classmethod
    def ellipsoidal(cls, margin: float) -> Self:
        """Each cluster lies in an ellipsoid that holds no other point, even if its squared radius
        grows 1 + `margin` times (Bressan et al. 2020).
        """
        return cls(math.expm1(math.log1p(positive("the ellipsoidal margin", margin)) / 2) / 2)

    @classmethod
    def svm(cls, margin: float, diameter: float) -> Self:
        """A hyperplane at least `margin` from every point separates each cluster from the rest,
        and no two points are more than `diameter` apart.
        """
        return cls(positive("the SVM margin", margin) / positive("diameter", diameter))

    def __str__(self) -> str:
        return f"a hull margin of {self.gamma:.12g}"

    def __repr__(self) -> str:
        published = f", method={self.method!r}, sample_size={self.sample_size!r}"
        return f"HullMargin(gamma={self.gamma!r}{'' if self.method == 'auto' else published})"

    def strategy(self, problem: Problem) -> Strategy:
        if self.method == "auto":
            return _HullStrategy(problem, self.gamma)
        if not find_spec("cvxopt"):
            raise InvalidInput("method='cheatrec' needs the package cvxopt: install it")
        from ._cheatrec import CheatRec

        return CheatRec(problem, self.gamma, self.sample_size)


class _HullStrategy(Closure):
    def __init__(self, problem: Problem, gamma: float) -> None:
        super().__init__(problem, gamma)
        self._corners_needed = dimension(self) + 1
        self._stalled = 0

    def round_size(self) -> int:
        # Most clusters cannot grow before they have a full simplex, so asking half of what they
        # lack wastes little. Flat ones need less, so a round at most doubles the answers.
        sizes = np.bincount(self.clusters[self.clusters >= 0])
        lacking = np.maximum(self._corners_needed - sizes[list(self.seeds)], 0).sum()
        return max(super().round_size(), min(int(lacking) // 2, self.answers))

    def pick(self, count: int, rng: np.random.Generator) -> Rows:
        # The paper's O(log n) bound is for uniform picks, so a share of the rounds keeps to them.
        if not self.seeds or self._stalled == _UNIFORM_EVERY - 1:
            return super().pick(count, rng)
        rows = self.open_rows()
        return pick_by_leverage(self, rows, min(count, len(rows)), rng)

    def remoteness(self, rows: Rows, cluster: int) -> Floats:
        return remoteness(self, self.points, rows, cluster)

    def learn(self, rows: Rows, clusters: Clusters) -> None:
        open_before = np.count_nonzero(self.clusters == OPEN)
        super().learn(rows, clusters)
        if np.count_nonzero(self.clusters == OPEN) < 0.99 * open_before:
            self._stalled = 0
        elif any(len(self.seeds.get(c, ())) > 2 * self._corners_needed for c in clusters):
            self._stalled = (self._stalled + 1) % _UNIFORM_EVERY
        else:
            self._stalled %= _UNIFORM_EVERY - 1
