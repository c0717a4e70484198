"""The rule of inference: a row within γ · diam(S) of a cluster's known rows S is in the cluster.

Its fixed point is the paper's smallest consistent hypothesis. A lower bound on the diameter is
sound, and so is any search that misses a row, which is then asked.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._types import Rows
from ._space import Space

_SAFETY = 1e-12
_FEW = 48  # rows of which every pair is measured
_QUICK_CALLS, _MOST_MEASURED = 4, 5000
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


class Growth:
    """One cluster's closure. It remembers the members that imply nothing more at its span."""

    def __init__(self, space: Space, gamma: float, pivot: int) -> None:
        self._space = space
        self._gamma = gamma
        self._pivot = pivot
        self._span = Span(0, pivot, pivot)
        self._spent: Rows = np.empty(0, dtype=np.intp)
        self._measured = self._spent  # against each other
        self._calls = 0

    def steps(self, members: Rows, others: Rows) -> Iterator[Step]:
        """Yield those of `others` that `members` imply, each from members and earlier rows."""
        space, span = self._space, self._span
        self._calls += 1
        inner, outer = space.around(self._pivot, members), space.around(self._pivot, others)
        newest = np.flatnonzero(fresh := ~np.isin(members, self._spent))
        while others.size:
            span = self._widest(members, span, int(members[inner.argmax()]))
            radius = self._gamma * span.length * (1 - _SAFETY)
            # Two rows are near each other only if they are about as far from the pivot.
            facing = space.longest(inner, radius) >= outer.min()
            if span.length == self._span.length:
                facing[: len(fresh)] &= fresh
            for anchors in _choices(newest, np.flatnonzero(facing)):
                least, most = inner[anchors].min(), space.longest(inner[anchors].max(), radius)
                near = np.flatnonzero((outer <= most) & (space.longest(outer, radius) >= least))
                gaps, nearest = space.nearest(others[near], members[anchors], radius)
                if (found := gaps <= radius).any():
                    break
            else:
                break
            rows = others[joining := near[found]]
            space.confirm(np.append(rows, span.first), np.append(nearest[found], span.second))
            yield Step(rows, nearest[found], span)
            newest = len(members) + np.arange(len(rows))
            members, inner = np.append(members, rows), np.append(inner, outer[joining])
            others, outer = np.delete(others, joining), np.delete(outer, joining)
        self._span, self._spent = span, members

    def _widest(self, members: Rows, span: Span, start: int) -> Span:
        """Estimate the diameter. Once the cluster is costing many queries, measure it exactly."""
        if self._calls <= _QUICK_CALLS or len(members) > _MOST_MEASURED:
            return widest(self._space, members, span, start)
        rows, self._measured = np.setdiff1d(members, self._measured), members
        return max([span, *(longest_span(self._space, row, members) for row in rows[:, None])])


def widest(space: Space, members: Rows, span: Span, start: int) -> Span:
    """Return a span that is no shorter than `span`, and about the diameter of `members`."""
    if len(members) <= _FEW:
        return max(span, longest_span(space, members, members))
    length = -1.0
    while (sweep := longest_span(space, np.array([start]), members)).length > length:
        span, length, start = max(span, sweep), sweep.length, sweep.second
    return span


def longest_span(space: Space, rows: Rows, others: Rows) -> Span:
    """Return the longest span from one of `rows` to one of `others`."""
    distances = space.between(rows, others)
    first, second = np.unravel_index(distances.argmax(), distances.shape)
    return Span(distances[first, second], int(rows[first]), int(others[second]))


def _choices(newest: Rows, facing: Rows) -> Iterator[Rows]:
    """Yield a few members, which do nearly all the work, then all, to leave no doubt."""
    for count in _ANCHORS:
        if count < len(facing):
            yield newest[:: 1 + len(newest) // count]
    if facing.size:
        yield facing
