"""Finds the groups of points that stand apart, however small, so that each is asked about.

The guarantee says nothing of a cluster smaller than the error allowed, and a sample would miss it.
A farthest-first net reaches it, and its gap shows as a long edge in the net's spanning tree.
"""

import numpy as np
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from .._types import OPEN, Clusters, Rows
from ._learner import Singles
from ._views import squared_distances

_LANDMARKS = 200
_OUTERMOST = 6
_MOST_GROUPS = 24
_LEAST_GROUP = 3  # fewer points are outliers
_SMALL_GROUP = 200
_UNUSUAL = 4  # median deviations above the median edge


class Scout:
    """The groups in a view.

    Attributes:
        landmarks: Rows that cover the view: every point is near one.
        watched: The rows of the small groups.
    """

    def __init__(self, view: Singles) -> None:
        self.landmarks, cells = _net(view)
        places = view[self.landmarks]
        tree = minimum_spanning_tree(np.sqrt(squared_distances(places, places)) + 1e-6).tocoo()
        if tree.nnz:
            usual = np.median(tree.data)
            tree.data[tree.data > usual + _UNUSUAL * np.median(np.abs(tree.data - usual))] = 0
            tree.eliminate_zeros()
        self._groups = connected_components(tree, directed=False)[1][cells]
        sizes = np.bincount(self._groups)
        # Landmarks come farthest first, so the groups that stand most apart do too.
        firsts = np.sort(np.unique(self._groups[self.landmarks], return_index=True)[1])
        envoys = self.landmarks[firsts]
        self._envoys = envoys[sizes[self._groups[envoys]] >= _LEAST_GROUP][:_MOST_GROUPS]
        small = self._envoys[sizes[self._groups[self._envoys]] <= _SMALL_GROUP]
        self.watched = np.flatnonzero(np.isin(self._groups, self._groups[small]))

    def unvisited(self, answered: Clusters) -> Rows:
        """Return a row from each group that has no answer yet."""
        visited = self._groups[answered != OPEN]
        rows = self._envoys[~np.isin(self._groups[self._envoys], visited)]
        return rows if visited.size else np.union1d(rows, self.landmarks[:_OUTERMOST])

    def disputed(self, answered: Clusters, guesses: Clusters) -> Rows:
        """Return the open watched rows whose guess differs from their group's unanimous answers.

        `guesses` has an entry for each watched row.
        """
        groups, answers = self._groups[self.watched], answered[self.watched]
        disputed = np.zeros(len(groups), dtype=bool)
        for group in np.unique(groups):
            if len(said := np.unique(answers[(groups == group) & (answers >= 0)])) == 1:
                differing = (groups == group) & (answers == OPEN) & (guesses != said[0])
                disputed[np.flatnonzero(differing)[:2]] = True
        return self.watched[disputed]


def _net(view: Singles) -> tuple[Rows, Rows]:
    """Return landmarks, each the farthest from those before, and each point's nearest one."""
    norms = np.einsum("ij,ij->i", view, view)
    gaps, cells = np.full(len(view), np.inf, dtype=np.float32), np.zeros(len(view), dtype=np.intp)
    landmarks: list[int] = []
    row = int(norms.argmax())
    while len(landmarks) < min(_LANDMARKS, 1 + len(view) // _LEAST_GROUP) and gaps[row] > 1e-6:
        distances = view @ (-2 * view[row]) + norms + norms[row]
        distances[row] = 0
        np.copyto(cells, len(landmarks), where=distances < gaps)
        np.minimum(gaps, distances, out=gaps)
        landmarks.append(row)
        row = int(gaps.argmax())
    return np.array(landmarks), cells
