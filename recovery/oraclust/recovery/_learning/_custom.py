"""A user's scikit-learn classifier in place of the built-in committee."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone, is_classifier
from sklearn.neighbors import KNeighborsClassifier

from oraclust.errors import InvalidInput

from .._types import Clusters, Rows
from ._learner import Guesses, Singles

_TRIAL_ROWS = 100
_HEDGE = 1e-4


def check_model(model: object) -> None:
    """Raise `InvalidInput` unless `model` is a scikit-learn classifier."""
    if isinstance(model, type) or not (hasattr(model, "__sklearn_tags__") and is_classifier(model)):
        raise InvalidInput(
            f"model must be a scikit-learn classifier such as SVC(), not {model!r:.80}"
        )


def seeded_copy(model: Any, seed: int) -> Any:
    """Return an unfitted copy whose fits repeat, so that a resumed recovery retraces its steps."""
    unset = [k for k, v in model.get_params().items() if k.endswith("random_state") and v is None]
    return clone(model).set_params(**dict.fromkeys(unset, seed))


class CustomModel:
    """The `Learner` that fits a copy of `model` to the points as they are."""

    def __init__(self, model: Any, points: NDArray[np.floating[Any]], seed: int) -> None:
        self._model = seeded_copy(model, seed)
        self._points = points
        trial = np.arange(_TRIAL_ROWS) % len(points)
        try:
            self._fitted = clone(self._model).fit(points[trial], np.arange(_TRIAL_ROWS) % 2)
            self._logits(trial)
        except Exception as error:
            raise InvalidInput(f"the model fails on a sample of the points: {error}") from error

    def fit(self, rows: Rows, clusters: Clusters) -> None:
        points = self._points[rows]
        try:
            self._fitted = clone(self._model).fit(points, clusters)
            self._logits(rows[:1])
        except ValueError:  # many need two classes, or several rows of each, and must wait for them
            self._fitted = KNeighborsClassifier(1).fit(points, clusters)

    def guess(self, rows: Rows) -> Guesses:
        columns, odds = Guesses.by(self._logits, rows, len(self._fitted.classes_))
        return Guesses(self._fitted.classes_[columns], odds)

    def _logits(self, rows: Rows) -> Singles:
        model, points = self._fitted, self._points[rows]
        if hasattr(model, "predict_proba"):
            logits = np.log(model.predict_proba(points) + _HEDGE)
        elif hasattr(model, "decision_function"):
            logits = 4 * model.decision_function(points)
            if logits.ndim == 1:
                logits = np.column_stack([np.zeros(len(rows)), logits])
        else:
            logits = 4 * (model.predict(points)[:, None] == model.classes_)
        if logits.shape != (len(rows), len(model.classes_)):
            raise InvalidInput("the model must give one score for each class")
        return np.nan_to_num(np.asarray(logits, dtype=np.float32), posinf=1e30, neginf=-1e30)
