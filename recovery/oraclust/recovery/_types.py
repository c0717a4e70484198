"""Names for the arrays and values that this package passes around."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._features import Features

PointsLike: TypeAlias = ArrayLike | Sequence[object] | Features
"""Also a data frame, or a sparse matrix."""

Label: TypeAlias = str | int
Pair: TypeAlias = tuple[int, int]
Known: TypeAlias = Mapping[Any, Label | None]
"""Answers in hand: labels by row, and a same-cluster oracle's verdicts by pair."""

Rows: TypeAlias = NDArray[np.intp]
Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]

Clusters: TypeAlias = NDArray[np.intp]
"""Labels as numbers from 0, in order of first appearance, or one of the two values below."""

OPEN = -1
"""Nothing is known of the row yet."""

CANNOT_SAY = -2
"""The oracle was asked and gave no label."""


def in_order_of_appearance(labels: Clusters) -> Clusters:
    """Renumber clusters from 0 by their first rows. `OPEN` stays as it is."""
    names, firsts = np.unique(labels[labels != OPEN], return_index=True)
    numbers = np.full(labels.max() + 2, OPEN)
    numbers[names[np.argsort(firsts)]] = np.arange(len(names))
    return numbers[labels]
