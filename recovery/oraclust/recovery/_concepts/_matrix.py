"""A finite concept class: a matrix with a row for each concept and a column for each point."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from oraclust.errors import InvalidInput

from .._types import Mask


def as_concepts(matrix: ArrayLike) -> Mask:
    """Return the distinct concepts, or raise `InvalidInput`."""
    try:
        cells = np.asarray(matrix)
    except ValueError:
        raise InvalidInput("the concepts must all have one length") from None
    if cells.ndim != 2 or not cells.size or not np.isin(cells, (0, 1)).all():
        raise InvalidInput(
            "the concepts must be a matrix of 0 and 1, with a row for each concept and a column "
            f"for each point, not {matrix!r:.80}"
        )
    distinct = {concept.tobytes(): concept for concept in cells.astype(bool)}
    return np.array([distinct[key] for key in sorted(distinct)])


def as_sets(masks: Iterable[Mask]) -> list[int]:
    """Return each mask as an integer, whose bit i is its entry i."""
    return [int.from_bytes(np.packbits(m, bitorder="little").tobytes(), "little") for m in masks]
