"""The picking rule: ask the point that the asked points of every cluster explain least.

A point's leverage against a cluster is large if it would add a dimension to the cluster's hull, or
lies far outside it. Picking affects only the number of queries, never a label.
"""

import numpy as np
import scipy

from .._strategy import Strategy
from .._types import Floats, Rows
from ._closure import Closure
from ._flat import Flat, squared_norms

_POOL_CELLS = 500_000  # coordinates of the candidates that one round weighs
_LEAST_POOL = 1000
_SAMPLE = 1000  # points that set the common coordinates
_RIDGE = 0.02  # much less, and a far cluster "explains" points that merely lie in its plane


def dimension(closure: Closure) -> int:
    """Return the dimension of the space that the points span, judged from a sample."""
    return len(_whitened(closure.points[:: 1 + len(closure.points) // _SAMPLE], closure.eps)[0])


def pick_by_leverage(closure: Closure, rows: Rows, count: int, rng: np.random.Generator) -> Rows:
    """Return `count` of the open `rows`."""
    points, seeds = closure.points, list(closure.seeds.values())
    pool_size = max(_POOL_CELLS // points.shape[1], _LEAST_POOL, 2 * count)
    pool = rng.choice(rows, min(pool_size, len(rows)), replace=False)
    whitened = _whitened(points[np.concatenate([pool, *seeds])], closure.eps)
    lifted = np.column_stack([whitened, np.ones(len(whitened))])
    candidates, *asked = np.split(lifted, np.cumsum([len(pool), *map(len, seeds[:-1])]))

    # A factor F has F Fᵀ = (AᵀA + ridge)⁻¹ for a cluster's asked points A, so ‖x F‖² is a leverage.
    ridge = np.sqrt(_RIDGE) * np.eye(lifted.shape[1])
    factors = [np.linalg.inv(np.linalg.qr(np.vstack([A, ridge]), mode="r")) for A in asked]
    leverages = np.array([squared_norms(candidates @ factor) for factor in factors])
    picks: list[int] = []
    for _ in range(count):
        scores = leverages.min(axis=0)
        scores[picks] = -np.inf
        picks.append(pick := int(scores.argmax()))
        # Later picks of the round suppose that this one joined the cluster that explains it best.
        likeliest = leverages[:, pick].argmin()
        along = candidates[pick] @ factors[likeliest]
        direction, root = factors[likeliest] @ along, np.sqrt(1 + along @ along)
        leverages[likeliest] -= (candidates @ direction / root) ** 2
        factors[likeliest] -= np.outer(direction, along) / (root * (root + 1))
    return pool[picks]


def remoteness(strategy: Strategy, points: Floats, rows: Rows, cluster: int) -> Floats:
    """Return each row's distance to the nearest of some of the cluster's rows."""
    gaps: Floats = scipy.spatial.distance.cdist(
        points[rows], points[strategy.some_members(cluster, 50)]
    ).min(axis=1)
    return gaps


def _whitened(points: Floats, eps: float) -> Floats:
    sample = points[:: 1 + len(points) // _SAMPLE]
    return Flat(sample, eps).whitening(sample)(points)
