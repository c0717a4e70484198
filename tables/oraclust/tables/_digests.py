"""A digest of each row, by which a source tells that an item was edited."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import filterfalse

import numpy as np
from numpy.typing import NDArray

from oraclust.errors import InvalidInput

from ._choosing import is_index
from ._features import read_vectors
from ._numbers import Floats
from ._sql import as_text, quoted
from ._table import Table

_MIXER = np.uint64(0x9E3779B97F4A7C15)  # odd, so that multiplying by it loses nothing
_COLUMNS_AT_ONCE = 16


def row_digests(table: Table, columns: Sequence[str]) -> NDArray[np.uint64]:
    """Return 64 bits for each row, from its filled cells alone: not their columns' names or order.

    A column with an index's name is passed over, since it changes when other rows go.
    """
    digests = np.zeros(len(table), dtype=np.uint64)
    for cells in _numbers(table, list(filterfalse(is_index, columns))):
        bits = cells.astype(np.float64).view(np.uint64) + _MIXER
        for _ in range(2):
            bits = (bits ^ bits >> np.uint64(32)) * _MIXER
        digests += bits * ~np.isnan(cells)
    return digests


def _numbers(table: Table, columns: list[str]) -> Iterator[Floats]:
    """Yield each column's numbers, with a digest in the place of any other cell."""
    casts = []
    for column in columns:
        with suppress(InvalidInput):  # lists of several lengths count as text
            if (
                table.types[column] != "VARCHAR"
                and (lists := read_vectors(table, column)) is not None
            ):
                yield from lists.T
                continue
        digest = f"md5_number_lower({as_text(column)})::DOUBLE, 'nan'"
        casts.append(f"coalesce(TRY_CAST({quoted(column)} AS DOUBLE), {digest})")
    for at in range(0, len(casts), _COLUMNS_AT_ONCE):
        yield from table.arrays(casts[at : at + _COLUMNS_AT_ONCE])
