"""The coslicing dimension (Definition 5 of the paper)."""

from numpy.typing import ArrayLike

from oraclust.errors import InvalidInput

from ._matrix import as_concepts, as_sets

_MOST_TRIALS = 1_000_000


def coslicing_dimension(matrix: ArrayLike) -> int:
    """Return the size of the largest set in which concepts pick out, and leave out, each point.

    Recovery takes about this many queries at worst, times log n. The search is exponential, so it
    raises `InvalidInput` after a million trials.

    >>> intervals = [[a <= x < b for x in range(6)] for a in range(7) for b in range(7)]
    >>> coslicing_dimension(intervals)
    2
    """
    concepts = as_concepts(matrix)
    everything, points = 2 ** len(concepts) - 1, sorted(set(as_sets(concepts.T)))
    best = trials = 0
    # A set is kept as its witnesses: the concepts that hold none of it, all of it, only one point,
    # and all but one. Every part of a cosliced set is cosliced, so sets are grown one at a time.
    stack: list[tuple[int, int, list[int], list[int], int]] = [(everything, everything, [], [], 0)]
    while stack:
        none, every, only, all_but, start = stack.pop()
        best = max(best, len(only))
        if len(only) + len(points) - start <= best:
            continue
        if (trials := trials + len(points) - start) > _MOST_TRIALS:
            raise InvalidInput(
                f"the class is too large to search. Its dimension is at least {best}."
            )
        for at in reversed(range(start, len(points))):
            holds = points[at]
            only_now = [*(witnesses & ~holds for witnesses in only), none & holds]
            all_but_now = [*(witnesses & holds for witnesses in all_but), every & ~holds]
            if all(only_now) and all(all_but_now):
                stack.append((none & ~holds, every & holds, only_now, all_but_now, at + 1))
    return best
