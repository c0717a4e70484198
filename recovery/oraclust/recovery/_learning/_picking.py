"""The picking rule: doubtful rows that are unlike each other."""

import numpy as np

from .._types import Floats, Rows
from ._learner import Singles
from ._views import squared_distances

_CANDIDATES = 8  # for each pick
_MOST_CANDIDATES = 3000
_WIDEST = 0.1  # the squared distance within which a pick may stand for its neighbours


def pick_unlike(view: Singles, rows: Rows, doubts: Floats, count: int) -> Rows:
    """Return up to `count` of `rows`, whose chances of being wrong are `doubts`."""
    order = np.argsort(-doubts, kind="stable")
    if count >= min(len(rows), _MOST_CANDIDATES // 2):
        return rows[order[:count]]
    top = order[: min(_CANDIDATES * count, _MOST_CANDIDATES)]
    distances = squared_distances(view[rows[top]], view[rows[top]])
    rank = len(top) // count // 2
    reach = min(_WIDEST, float(np.median(np.partition(distances, rank)[:, rank]))) + 1e-12
    scores, picks = doubts[top], []
    for _ in range(count):
        picks.append(pick := scores.argmax())
        scores *= 1.001 - np.exp(-distances[pick] / reach)
        scores[pick] = -1
    return rows[top[picks]]
