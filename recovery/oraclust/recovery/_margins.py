"""The margins that labelled data has."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from oraclust.errors import InvalidInput

from ._answers import Answers, read_reply
from ._hull import hull_margin
from ._metric import metric_margin, space_of
from ._points import as_points
from ._types import Label, PointsLike


@dataclass(frozen=True)
class Margin:
    """Every γ below `gamma` holds. `rows` limit it: an outsider, then rows of the cluster."""

    gamma: float
    rows: tuple[int, ...]


@dataclass(frozen=True)
class ClusterMargins:
    """One cluster's size and margins. A clustering's margin is the least of its clusters'."""

    label: Label
    size: int
    hull: Margin
    metric: Margin


def measure_margins(
    X: PointsLike, labels: Iterable[Label | None], metric: str = "euclidean"
) -> list[ClusterMargins]:
    """Return each cluster's hull margin and one-versus-all margin. Unlabelled rows are left out.

    More points can only lower a margin, so a sample's can only overstate the whole set's.

    >>> low, high = measure_margins([[0], [2], [3], [7]], ["a", "a", "b", "b"])
    >>> round(low.hull.gamma, 6), high.metric.gamma, high.metric.rows[:2]
    (0.5, 0.25, (1, 2))
    """
    points = as_points(X)
    by_row, fault = read_reply(np.arange(len(points)), labels)
    if fault:
        raise InvalidInput(f"labels must have one label for each row of X: {fault}")
    (answers := Answers(len(points))).add(by_row)
    clusters, space = answers.clusters, space_of(points, metric)
    if clusters.max() < 1:
        raise InvalidInput("a margin lies between clusters, so the labels must have at least two")

    def measure(cluster: int) -> ClusterMargins:
        members = np.flatnonzero(clusters == cluster)
        others = np.flatnonzero((clusters != cluster) & (clusters >= 0))
        hull, apart = hull_margin(points, members, others), metric_margin(space, members, others)
        return ClusterMargins(answers.names[cluster], len(members), Margin(*hull), Margin(*apart))

    return list(map(measure, range(clusters.max() + 1)))
