"""Turns categories, gaps and sparse rows into the dense numbers that the models take."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import TruncatedSVD

from oraclust.errors import InvalidInput

from .._features import Features, as_features

_MOST_LEVELS = 32  # of one column. The rarer ones are told from these, but not from each other.
_SPARSE_AXES = 256
_SAMPLE = 20_000


class Encoding:
    """Fitted to a recovery's `features`. It encodes later points in the same way.

    A gap gets its column's median. Each common category, and the gaps of each column, become a
    column of indicators, as large as a typical column's spread so that neither kind drowns the
    other. A wide sparse matrix is reduced to its leading axes.
    """

    def __init__(self, features: Features) -> None:
        self._names, self._categories = features.names, features.categories
        self._axes = _leading_axes(features) if features.sparse else None
        self._numeric = [at for at in range(len(self._names)) if at not in self._categories]
        self._levels = {at: _common(features, at) for at in self._categories}
        medians, spreads, self._gappy = np.zeros(len(self._names)), list[float](), []
        for at in [] if features.sparse else self._numeric:
            present = np.extract(~np.isnan(column := features.values[:, at]), column)
            if len(present) < len(column):
                self._gappy.append(at)
            if present.size:  # halved, so that nothing overflows
                halves = present[:: 1 + len(present) // _SAMPLE] / 2
                low, medians[at], high = np.quantile(halves, [0.1, 0.5, 0.9])
                spreads.append(high - low)
        self._medians = 2 * medians[self._numeric]
        self._height = float(np.median([spread for spread in spreads if spread] or [1]))
        if not (self._numeric or any(map(len, self._levels.values()))):
            raise InvalidInput("X has only free text. Embed it, and pass the vectors.")

    def __call__(self, X: Any) -> NDArray[np.floating[Any]]:
        features = as_features(X, [self._names[at] for at in self._categories])
        if not self._fits(features):
            raise InvalidInput(
                "X must have the columns that the recovery had, of the same kinds. If those came "
                "from a source, whose categories have no names, so must X."
            )
        if self._axes is not None:
            return np.asarray(features.values @ self._axes)
        values = features.values.toarray() if features.sparse else features.values
        numbers = values[:, self._numeric]
        np.copyto(numbers, self._medians, where=np.isnan(numbers))
        flags = [np.isnan(values[:, self._gappy])]
        flags += [values[:, [at]] == self._codes(at, features) for at in self._levels]
        height = values.dtype.type(self._height)
        return np.column_stack([numbers, *(height * flag for flag in flags)])

    def _fits(self, features: Features) -> bool:
        """Columns may go by position alone, but named categories cannot meet unnamed ones."""
        if features.categories.keys() != self._categories.keys() or any(
            names and not self._categories[at] for at, names in features.categories.items()
        ):
            return False
        ours, theirs = list(self._names), list(features.names)
        unnamed = [*range(len(ours))]
        return theirs == ours or (len(theirs) == len(ours) and unnamed in (theirs, ours))

    def _codes(self, at: int, features: Features) -> NDArray[np.intp]:
        """Return the numbers that `features` gives to a column's common categories."""
        if not (names := self._categories[at]):
            return self._levels[at]
        theirs = {name: code for code, name in enumerate(features.categories[at])}
        return np.array([theirs.get(names[code], -1) for code in self._levels[at]], dtype=np.intp)


def _common(features: Features, at: int) -> NDArray[np.intp]:
    column = features.values[:, at]
    counts = np.bincount(column[~np.isnan(column)].astype(np.intp))
    if 2 * len(counts) > counts.sum() > 2 * _MOST_LEVELS:
        message = f"the column {features.names[at]!r} of X is free text or ids, and is left out"
        warnings.warn(message, stacklevel=1)
        return np.empty(0, dtype=np.intp)
    return np.argsort(-counts, kind="stable")[:_MOST_LEVELS]


def _leading_axes(features: Features) -> NDArray[np.floating[Any]] | None:
    if len(features.names) <= 2 * _SPARSE_AXES:
        return None
    rows = np.random.default_rng(0).permutation(len(features))[:_SAMPLE]
    with np.errstate(invalid="ignore", divide="ignore"):  # in shares of variance that go unused
        fitted = TruncatedSVD(_SPARSE_AXES, random_state=0).fit(features.values[rows])
    return np.ascontiguousarray(fitted.components_.T)
