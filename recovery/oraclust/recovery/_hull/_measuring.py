"""The convex hull margin that a labelled cluster has.

The seminorm whose unit ball is K − K suits the hull K best. In it, an outsider's distance is the γ
at which the rule of inference would take that outsider in.
"""

from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from .._types import Floats, Rows
from ._flat import Flat, scaled_features, squared_norms
from ._region import Region

_FAR = 1e9
_PRECISION = 1e-7


def hull_margin(points: NDArray[Any], members: Rows, others: Rows) -> tuple[float, tuple[int, ...]]:
    """Return the least γ that fails, and its rows: the outsider, then the members that reach it."""
    features = scaled_features(points)
    inside = features[:, members].T
    flat = Flat(inside, float(np.finfo(points.dtype).eps))
    if not (others := others[flat.in_reach(features[:, others], inside, _FAR)]).size:
        return np.inf, ()
    whiten = flat.whitening(inside)
    corners, targets = whiten(inside), whiten(features[:, others].T)
    order = np.argsort(squared_norms(targets))
    others, targets, nearer = others[order], targets[order], 0
    while True:
        weights = _least_weights(corners, targets[nearer])
        gamma = max(0, float(np.abs(weights).sum() - 1) / 2)
        rows = int(others[nearer]), *members[np.abs(weights) > _PRECISION].tolist()
        if gamma <= _PRECISION:
            return 0, rows
        proofs = Region(corners, gamma - _PRECISION * (1 + gamma)).prove(targets)
        if not (found := next((p for p in proofs if p.points.size), None)):
            return gamma, rows
        nearer = found.points[np.abs(found.weights).sum(axis=1).argmin()]


def _least_weights(corners: Floats, target: Floats) -> Floats:
    lifted = np.vstack([corners.T, np.ones(len(corners))])
    signed = np.hstack([lifted, -lifted])
    parts = scipy.optimize.linprog(
        np.ones(signed.shape[1]), A_eq=signed, b_eq=np.append(target, 1)
    ).x
    weights: Floats = np.subtract(*np.split(np.asarray(parts), 2))
    return weights
