"""A user's scikit-learn classifier in place of the built-in committee."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone, is_classifier
from sklearn.neighbors import KNeighborsClassifier

from oraclust.errors import InvalidInput

from .._types import Clusters, Rows
from ._learner import Guesses, Singles

_TRIAL_ROWS = 300
_TRIAL_CLASSES = range(2, 31)  # some models are made for one number of classes
_PATIENCE = 200  # answers, after which a model that still fails is reported
_HEDGE = 1e-4
_LARGEST = 1e4  # logit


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
    """The `Learner` that fits a copy of `model` to the points as they are.

    Many models need two classes, or several rows of each. While one fails, the nearest answered
    row stands in for it: answers have been bought by then, and a model affects only the cost.
    """

    def __init__(self, model: Any, points: NDArray[np.floating[Any]], seed: int) -> None:
        self._model = seeded_copy(model, seed)
        pairwise = [k for k in self._model.get_params() if k.endswith("decision_function_shape")]
        self._model.set_params(**dict.fromkeys(pairwise, "ovr"))  # one score for each class
        self._points = points
        self._warned = False
        self._try_out()

    def fit(self, rows: Rows, clusters: Clusters) -> None:
        self._taught = self._points[rows], clusters
        try:
            self._fitted = clone(self._model).fit(*self._taught)
        except Exception as error:
            self._stand_in(error)

    def guess(self, rows: Rows) -> Guesses:
        return Guesses.by(self.logits, rows, int(self._taught[1].max()) + 1)

    def logits(self, rows: Rows) -> Singles:
        try:
            return self._logits(rows)
        except Exception as error:
            self._stand_in(error)
            return self._logits(rows)

    def _try_out(self) -> None:
        errors, trial = [], np.arange(_TRIAL_ROWS)
        rows = trial % len(self._points)
        for classes in _TRIAL_CLASSES:
            try:
                self._fitted = clone(self._model).fit(self._points[rows], trial % classes)
                self._logits(rows)
                return
            except Exception as error:
                errors.append(error)
        raise InvalidInput(f"the model fails on a sample of the points: {errors[0]}") from errors[0]

    def _stand_in(self, error: Exception) -> None:
        self._fitted = KNeighborsClassifier(1).fit(*self._taught)
        if len(self._taught[1]) >= _PATIENCE and not self._warned:
            self._warned = True
            message = f"the model failed, so the nearest answered row stands in for it: {error}"
            warnings.warn(message, RuntimeWarning, stacklevel=1)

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
            raise ValueError("it must give one score for each class")
        by_cluster = np.full((len(rows), model.classes_.max() + 1), -_LARGEST, dtype=np.float32)
        by_cluster[:, model.classes_] = np.clip(np.nan_to_num(logits), -_LARGEST, _LARGEST)
        return by_cluster
