"""The one-versus-all margin that a labelled cluster has."""

import numpy as np

from .._types import Rows
from ._growing import Span, longest_span, widest
from ._space import Space

_BLOCK = 256


def metric_margin(space: Space, members: Rows, others: Rows) -> tuple[float, tuple[int, ...]]:
    """Return the least γ that fails, and its rows: the outsider, its neighbour and the diameter."""
    sample = members[:: 1 + len(members) // _BLOCK]
    limit = float(space.nearest(others, sample)[0].min())
    gaps, nearest = space.nearest(others, members, limit)
    at, (length, first, second) = gaps.argmin(), _diameter(space, members, sample)
    if gaps[at] > 0 and not length:
        return np.inf, ()
    return float(gaps[at] and gaps[at] / length), (int(others[at]), int(nearest[at]), first, second)


def _diameter(space: Space, members: Rows, sample: Rows) -> Span:
    """In a norm, measure only the pairs far enough from a central row to beat the best so far."""
    start = int(members[0])
    span = widest(space, members, Span(0, start, start), start)
    centre = int(members[space.between(members, sample).max(axis=1).argmin()])
    radii = space.around(centre, members)
    order = np.argsort(-radii)
    members, radii = members[order], radii[order]
    for start in range(0, len(members), size := 1 + _BLOCK**2 * 64 // len(members)):
        rivals = members[start:]
        if space.is_norm:
            rivals = rivals[space.longest(radii[start:], radii[start]) > span.length]
        if not rivals.size:
            break
        span = max(span, longest_span(space, members[start : start + size], rivals))
    return span
