"""Extremely randomised trees: good where classes overlap, or where few of the features matter."""

import numpy as np
from sklearn.tree import ExtraTreeClassifier

from .._types import Clusters, Rows
from ._learner import Singles

_TREES = 48
_FOLDS = 8  # each tree leaves one out, and is judged on it
_MOST_CELLS = 2**20  # rows × classes: every node of every tree holds a count for each class
_MOST_CLASSES = 0.35  # for each row: with more, the trees abstain
_HEDGE = 0.03


class Trees:
    """A member of the committee. Its scores are log-probabilities, scaled to about 0 to 1."""

    def __init__(self, view: Singles, seed: int) -> None:
        self._view = view
        self._seed = seed
        self._trees: list[ExtraTreeClassifier] = []
        self._classes = 0

    def fit(self, rows: Rows, clusters: Clusters, judged: Rows) -> Singles:
        self._classes = int(clusters.max()) + 1
        taught = np.arange(len(rows))[-max(_FOLDS, _MOST_CELLS // self._classes) :]
        points, rng = self._view[rows], np.random.RandomState(self._seed)
        held_out = np.zeros((len(judged), self._classes), dtype=np.float32)
        self._trees = []
        if self._classes > _MOST_CLASSES * len(taught):
            return held_out
        for _ in range(_TREES // _FOLDS):
            folds = rng.permutation(len(rows)) % _FOLDS
            for fold in range(_FOLDS):
                kept = taught[folds[taught] != fold]
                tree = ExtraTreeClassifier(random_state=rng)
                self._trees.append(tree.fit(points[kept], clusters[kept], check_input=False))
                left_out = np.flatnonzero(folds[judged] == fold)
                held_out[left_out] += self._vote(tree, points[judged[left_out]])
        return _scaled(held_out, _TREES // _FOLDS)

    def scores(self, rows: Rows) -> Singles:
        points = self._view[rows]
        votes = np.zeros((len(rows), self._classes), dtype=np.float32)
        for tree in self._trees:
            votes += self._vote(tree, points)
        return _scaled(votes, _TREES)

    def _vote(self, tree: ExtraTreeClassifier, points: Singles) -> Singles:
        shares = np.zeros((tree.tree_.node_count, self._classes), dtype=np.float32)
        shares[:, tree.classes_] = tree.tree_.value[:, 0]
        leaves: Rows = tree.apply(points, check_input=False)
        return shares.take(leaves, axis=0)


def _scaled(votes: Singles, voters: int) -> Singles:
    scaled: Singles = np.log1p(votes / np.float32(voters * _HEDGE)) / np.float32(
        np.log1p(1 / _HEDGE)
    )
    return scaled
