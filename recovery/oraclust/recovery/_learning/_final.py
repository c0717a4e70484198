"""A classifier for points that arrive later, fitted to a recovery's labels."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from .._types import Mask
from ._custom import seeded_copy

_TRIAL_ROWS = 4000
_LARGEST = 1e30  # trees work in single precision
_MOST_ROWS = 100_000
_MOST_TREE_CELLS = 2**20  # rows × classes


def fit_classifier(
    model: Any, points: NDArray[np.floating[Any]], labels: NDArray[Any], asked: Mask, seed: int
) -> Any:
    """Return a fitted copy of `model`, or for `None` of the best of a few on held-out rows.

    Of very many rows it takes a sample, with all that were `asked`: those show the rare classes.
    """
    order = np.random.default_rng(seed).permutation(len(points))
    rows = np.union1d(order[:_MOST_ROWS], np.flatnonzero(asked))
    if len(np.unique(labels)) == 1:
        model = DummyClassifier()  # most others refuse a single class
    elif model is None:
        rivals = [KNeighborsClassifier(1)]
        if (
            len(rows) * len(np.unique(labels)) <= _MOST_TREE_CELLS
            and np.abs(points).max() < _LARGEST
        ):
            rivals.insert(0, ExtraTreesClassifier())
        rivals += [make_pipeline(StandardScaler(), m) for m in (rivals[-1], RidgeClassifier())]
        trial = order[:_TRIAL_ROWS]
        taught, held_out = trial[len(trial) // 4 :], trial[: 1 + len(trial) // 4]

        def merit(rival: Any) -> float:
            fitted = seeded_copy(rival, seed).fit(points[taught], labels[taught])
            return float(fitted.score(points[held_out], labels[held_out]))

        model = max(rivals, key=merit)
    return seeded_copy(model, seed).fit(points[rows], labels[rows])


def after(encoding: Callable[[Any], Any], classifier: Any) -> Any:
    """Return a fitted `classifier` that takes points as they were before their `encoding`."""
    return make_pipeline(FunctionTransformer(encoding), classifier)
