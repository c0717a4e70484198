"""The simplex method for min ‖a‖₁ subject to Σ aᵢ cᵢ = y, for many y in lockstep.

A basis is d of the corners c. It gives weights a, and so an upper bound ‖a‖₁. It also gives a dual
direction w, and so a lower bound. A target stops as soon as either bound says on which side of the
limit it lies, which is usually long before its optimum.

Arrays have the targets on their last axis, so that every operation runs over contiguous memory.
"""

from typing import NamedTuple

import numpy as np

from .._types import Floats, Mask, Rows

_STEPS_PER_DIMENSION = 20  # a target that needs more stays undecided, and so gets asked
_SMALLEST_PIVOT = 1e-9
_NUDGE = 1e-9
_CACHED_CELLS = 2**16


class Bases(NamedTuple):
    """One basis for each of b targets."""

    corners: Rows
    """Shape (d, b): positions in the array of corners."""
    inverses: Floats
    """Shape (d, d, b): each takes a target to its weights."""

    def take(self, which: Rows) -> "Bases":
        return Bases(self.corners.take(which, axis=-1), self.inverses.take(which, axis=-1))

    def weights(self, targets: Floats) -> Floats:
        weights: Floats = np.einsum("ijb,jb->ib", self.inverses, targets)
        return weights


class Slabs(NamedTuple):
    """Slabs |w·y − middle| ≤ reach. Each holds the whole region, so it excludes what it misses."""

    normals: Floats
    middles: Floats
    reaches: Floats
    highest: Rows
    lowest: Rows
    """The corners that lie farthest along, and against, each normal."""

    @classmethod
    def around(cls, corners: Floats, normals: Floats, limit: float) -> "Slabs":
        """Return the narrowest slabs along `normals` that hold what `corners` imply."""
        highest, lowest = extremes(corners, normals)
        top = np.einsum("ij,ij->i", normals, corners.take(highest, axis=0))
        bottom = np.einsum("ij,ij->i", normals, corners.take(lowest, axis=0))
        reaches = limit * (top - bottom) / 2 + _NUDGE
        return cls(normals, (top + bottom) / 2, reaches, highest, lowest)

    def take(self, which: Rows) -> "Slabs":
        return Slabs._make(field[which] for field in self)

    def join(self, other: "Slabs") -> "Slabs":
        return Slabs._make(map(np.concatenate, zip(self, other, strict=True)))

    def miss(self, heights: Floats) -> Mask:
        """Return which `heights`, each measured along its slab's normal, are outside it."""
        return np.abs(heights - self.middles) > self.reaches


def extremes(points: Floats, directions: Floats) -> tuple[Rows, Rows]:
    """Return which of `points` lies farthest along each direction, and which farthest against."""
    # Single precision is twice as fast, and can only confuse points that are all but tied.
    columns = np.ascontiguousarray(points.T, dtype=np.float32)
    highest, lowest = np.empty((2, len(directions)), dtype=np.intp)
    size = max(1, _CACHED_CELLS // len(points))
    for block in (slice(start, start + size) for start in range(0, len(directions), size)):
        heights = directions[block].astype(np.float32) @ columns
        highest[block], lowest[block] = heights.argmax(axis=1), heights.argmin(axis=1)
    return highest, lowest


def descend(corners: Floats, targets: Floats, start: Bases, limit: float) -> tuple[Bases, Floats]:
    """Pivot from `start` until each of `targets`, shape (d, b), is within `limit` or cannot be.

    Returns:
        Each target's last basis, and the normals of the slabs that excluded targets.
    """
    d, count = targets.shape
    # On gridded data many weights are exactly zero, and pivots would cycle. A nudge breaks ties.
    targets = targets + _NUDGE * np.sin(np.arange(1, d + 1))[:, None]
    final, excluding = start, [np.empty((0, d))]
    moving, bases = np.arange(count), start
    weights = bases.weights(targets)
    for _ in range(_STEPS_PER_DIMENSION * d):
        costs = np.abs(weights).sum(axis=0)
        dear = np.flatnonzero(costs > limit)
        normals = np.einsum("ib,ijb->jb", np.sign(weights), bases.inverses).T[dear]
        slabs = Slabs.around(corners, normals, limit)
        outside = slabs.miss(costs[dear])
        excluding.append(normals[outside])
        improvable = ~outside & (np.abs(slabs.middles) + slabs.reaches / limit > 1 + 2 * _NUDGE)
        rest = dear[improvable]
        if len(rest) < len(moving):
            done = np.delete(np.arange(len(moving)), rest)
            final.corners[:, moving[done]], final.inverses[:, :, moving[done]] = bases.take(done)
            moving, bases, weights = moving[rest], bases.take(rest), weights.take(rest, axis=1)
        if not moving.size:
            break
        entering = np.where(slabs.middles > 0, slabs.highest, slabs.lowest)[improvable]
        _pivot(bases, weights, entering, corners)
    return final, np.concatenate(excluding)


def _pivot(bases: Bases, weights: Floats, entering: Rows, corners: Floats) -> None:
    """Swap `entering` into each basis, in place, for whichever corner leaves the least cost."""
    each = np.arange(len(entering))
    column = bases.weights(corners.T.take(entering, axis=1))
    usable = np.abs(column) > _SMALLEST_PIVOT
    steps = weights / np.where(usable, column, 1)
    after = steps[:, None] * column
    after -= weights
    costs = np.abs(after, out=after).sum(axis=1) + np.abs(steps)
    leaving = np.where(usable, costs, np.inf).argmin(axis=0)

    step = steps[leaving, each]
    weights -= step * column
    weights[leaving, each] = step
    row = np.ascontiguousarray(bases.inverses[leaving, :, each].T) / column[leaving, each]
    column[leaving, each] -= 1
    np.subtract(bases.inverses, np.multiply(column[:, None], row, out=after), out=bases.inverses)
    bases.corners[leaving, each] = entering
