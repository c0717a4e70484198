"""The rule of inference: a row within γ · diam(S) of a cluster's known rows S is in the cluster.

Its fixed point is the paper's smallest consistent hypothesis. A lower bound on the diameter is
sound, and so is any search that misses a row, which is then asked.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._types import Floats, Rows
from ._space import Space

_SAFETY = 1e-12
_FEW = 48  # rows of which every pair is measured
_ANCHORS = 32, 512  # tried before all the members are


class Span(NamedTuple):
    """Two rows of a cluster, and their distance."""

    length: float
    first: int
    second: int


class Step(NamedTuple):
    """Rows that are implied, each by the member in `anchors` and by `span`."""

    rows: Rows
    anchors: Rows
    span: Span


def grow(space: Space, gamma: float, members: Rows, others: Rows) -> Iterator[Step]:
    """Yield those of `others` that `members` imply, each from members and earlier rows."""
    pivot = int(members[0])
    inner, outer = space.around(pivot, members), space.around(pivot, others)
    span, newest = Span(0, pivot, pivot), np.arange(len(members))
    while others.size:
        span = widest(space, members, span, int(members[inner.argmax()]))
        radius = gamma * span.length * (1 - _SAFETY)
        # Two rows are near each other only if they are about as far from the pivot.
        facing = np.flatnonzero(space.longest(inner, radius) >= outer.min())
        for anchors in _choices(newest, facing):
            least, most = inner[anchors].min(), space.longest(inner[anchors].max(), radius)
            near = np.flatnonzero((outer <= most) & (space.longest(outer, radius) >= least))
            gaps, nearest = space.nearest(others[near], members[anchors], radius)
            if (found := gaps <= radius).any():
                break
        else:
            return
        rows = others[joining := near[found]]
        space.confirm(np.append(rows, span.first), np.append(nearest[found], span.second))
        yield Step(rows, nearest[found], span)
        newest = len(members) + np.arange(len(rows))
        members, inner = np.append(members, rows), np.append(inner, outer[joining])
        others, outer = np.delete(others, joining), np.delete(outer, joining)


def widest(space: Space, members: Rows, span: Span, start: int) -> Span:
    """Return a span that is no shorter than `span`, and about the diameter of `members`."""
    if len(members) <= _FEW:
        distances = space.between(members, members)
        first, second = np.unravel_index(distances.argmax(), distances.shape)
        return max(span, Span(distances.max(), int(members[first]), int(members[second])))
    length = -1.0
    while (sweep := _farthest(space, start, members)).length > length:
        span, length, start = max(span, sweep), sweep.length, sweep.second
    return span


def _farthest(space: Space, row: int, members: Rows) -> Span:
    distances: Floats = space.around(row, members)
    return Span(distances.max(), row, int(members[distances.argmax()]))


def _choices(newest: Rows, facing: Rows) -> Iterator[Rows]:
    """Yield a few members, which do nearly all the work, then all, to leave no doubt."""
    for count in _ANCHORS:
        if count < len(facing):
            yield newest[:: 1 + len(newest) // count]
    if facing.size:
        yield facing
