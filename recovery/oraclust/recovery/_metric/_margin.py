"""The assumption, and the strategy that exploits it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from oraclust.errors import InvalidInput

from .._options import check_choice, positive
from .._points import as_objects, as_points
from .._strategy import Assumption, Certificate, Problem, Strategy
from .._types import Floats, Label, Rows
from ._growing import Growth, Step
from ._space import Metric, Space, space_of

_UNIFORM_EVERY = 4  # stalled rounds
_CANDIDATES = 20  # for each pick of a round


@dataclass(frozen=True)
class MetricMargin(Assumption):
    """Every cluster is more than `gamma` times its diameter from all other points.

    This is the one-versus-all margin (Definition 3 of the paper). Clusters may have any shape.

    Args:
        metric: A name that `scipy.spatial.distance.cdist` takes; a function of two points, which
            may then be any objects; "precomputed", if `X` is the matrix of distances; or a mapping
            from each label to one of those.
        method: "mrec" picks uniformly, as the paper does.
    """

    gamma: float
    metric: Metric | Mapping[Label, Metric] = "euclidean"
    method: Literal["auto", "mrec"] = field(default="auto", kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "gamma", positive("the metric margin gamma", self.gamma))
        check_choice("method", self.method, ["auto", "mrec"])
        metrics = self._metrics().values()
        if not metrics or not all(isinstance(m, str) or callable(m) for m in metrics):
            raise InvalidInput(
                "metric must be a name such as 'cosine', a function, or a mapping from labels to "
                f"those, not {self.metric!r:.80}"
            )

    @classmethod
    def center_proximity(cls, alpha: float, metric: Metric = "euclidean") -> Self:
        """Every point is over `alpha` times as far from any other centre as from its own.

        By Theorem 2, which needs the triangle inequality.
        """
        if (alpha := positive("alpha", alpha)) <= 1:
            raise InvalidInput(f"alpha must be more than 1, not {alpha!r}")
        if str(metric).lower() in (
            "cos",
            "cosine",
            "correlation",
            "sqeuclidean",
            "braycurtis",
            "dice",
            "yule",
        ):
            raise InvalidInput(f"{metric!r} breaks the triangle inequality, which this rests on")
        return cls((alpha - 1) ** 2 / (2 * (alpha + 1)), metric)

    @classmethod
    def perturbation_resilience(cls, epsilon: float, metric: Metric = "euclidean") -> Self:
        """The centres give the same clusters if any distances grow by up to 1 + `epsilon` times."""
        return cls.center_proximity(1 + positive("epsilon", epsilon), metric)

    def __str__(self) -> str:
        return f"a one-versus-all margin of {self.gamma:.12g}"

    def points(self, X: Any) -> NDArray[Any]:
        return as_objects(X) if all(map(callable, self._metrics().values())) else as_points(X)

    def named_labels(self) -> Collection[Label]:
        return self.metric.keys() if isinstance(self.metric, Mapping) else ()

    def strategy(self, problem: Problem) -> Strategy:
        spaces = {key: space_of(problem.points, metric) for key, metric in self._metrics().items()}
        return (_Uniform if self.method == "mrec" else _Farthest)(problem, self.gamma, spaces)

    def _metrics(self) -> dict[Label | None, Metric]:
        if isinstance(self.metric, Mapping):
            return dict[Label | None, Metric](self.metric.items())
        return {None: self.metric}


class _Uniform(Strategy):
    """MREC. Its smallest consistent hypothesis is kept from round to round."""

    def __init__(
        self, problem: Problem, gamma: float, spaces: Mapping[Label | None, Space]
    ) -> None:
        super().__init__(problem)
        self._gamma = gamma
        self._spaces = spaces
        self._growths: dict[int, Growth] = {}
        self._steps: list[Step] = []

    def infer(self, cluster: int) -> None:
        others = self.outsiders(cluster)
        new = Growth(self._space(cluster), self._gamma, self.seeds[cluster][0])
        for step in self._growths.setdefault(cluster, new).steps(self.members(cluster), others):
            self.imply(step.rows, cluster)
            self._steps.append(step)

    def remoteness(self, rows: Rows, cluster: int) -> Floats:
        return self._space(cluster).nearest(rows, self.some_members(cluster, 200))[0]

    def certificate(self, row: int) -> Certificate:
        rows, anchors, (_, first, second) = next(s for s in self._steps if row in s.rows)
        anchor = int(anchors[rows == row][0])
        return Certificate(
            f"no farther from row {anchor} than {self._gamma:.12g} times the distance between "
            f"the rows {first} and {second}",
            (anchor, first, second),
        )

    def _space(self, cluster: int) -> Space:
        label = self.problem.label_of(cluster)
        if (space := self._spaces.get(label, self._spaces.get(None))) is None:
            raise InvalidInput(
                f"the oracle gave the label {label!r}, but metric has only "
                f"{list(self._spaces)!r:.200}. Add it, and go on from the answers in hand."
            )
        return space


class _Farthest(_Uniform):
    """Asks the row that is farthest from all that were asked, which widens its cluster most."""

    def __init__(
        self, problem: Problem, gamma: float, spaces: Mapping[Label | None, Space]
    ) -> None:
        super().__init__(problem, gamma, spaces)
        self._gaps = np.full(len(problem.points), np.inf)
        self._measured: dict[int, int] = {}  # how many of a cluster's seeds the gaps cover
        self._stalled = 0

    def learn(self, rows: Rows, clusters: Rows) -> None:
        before = len(self.open_rows())
        super().learn(rows, clusters)
        still_open = self.open_rows()
        crowded = any(len(self.seeds.get(cluster, ())) > _UNIFORM_EVERY for cluster in clusters)
        self._stalled = self._stalled + 1 if crowded and len(still_open) > 0.99 * before else 0
        for cluster, seeds in self.seeds.items():
            if fresh := seeds[self._measured.get(cluster, 0) :]:
                gaps, _ = self._space(cluster).nearest(still_open, np.array(fresh))
                self._gaps[still_open] = np.minimum(self._gaps[still_open], gaps)
                self._measured[cluster] = len(seeds)

    def pick(self, count: int, rng: np.random.Generator) -> Rows:
        # The paper's O(log n) bound is for uniform picks, so a share of the rounds keeps to them.
        if not self.seeds or self._stalled % _UNIFORM_EVERY == _UNIFORM_EVERY - 1:
            return super().pick(count, rng)
        rows = self.open_rows()
        farthest = rows[[self._gaps[rows].argmax()]]
        if count == 1:
            return farthest
        pool = np.union1d(farthest, super().pick(_CANDIDATES * count, rng))
        gaps, space, picks = self._gaps[pool], next(iter(self._spaces.values())), []
        for _ in range(min(count, len(pool))):
            picks.append(at := int(gaps.argmax()))
            gaps = np.minimum(gaps, space.around(pool[at], pool))
            gaps[at] = -1
        return pool[picks]
