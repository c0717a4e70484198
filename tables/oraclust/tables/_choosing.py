"""Decides which of a table's columns are meant as features."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from oraclust.errors import InvalidInput

from ._numbers import read_numbers
from ._sql import quoted
from ._table import Table

_INDEX_NAME = re.compile(
    r"(?i)column0+|unnamed: 0|__index_level_\d+__|#|index|idx|n[or]\.?|row[ _]?(id|no|num|number)?"
)
_SHORTEST_COUNT = 8  # rows, below which a measurement could count up by chance
_FIRST_ROWS = 50


class Choice(NamedTuple):
    """The features' columns, and those that were passed over because they number the rows."""

    columns: list[str]
    counters: list[str]


def choose_features(
    table: Table,
    names: Sequence[str] | None = None,
    besides: Sequence[str | None] = (),
    shown: Sequence[str] = (),
) -> Choice:
    """Return the columns that `names` lists, or by default all that may be features.

    Args:
        names: A matrix's name stands for all its columns.
        besides: The columns of ids and labels, which are never features.
        shown: Columns that a labeller sees. Those with text are features only by name.
    """
    reserved = {table.find(name) for name in besides if name}
    if names:
        columns = [
            column for name in names for column in named(table.types, name) or [table.column(name)]
        ]
        if barred := [column for column in columns if column in reserved]:
            raise InvalidInput(f"the column {barred[0]!r} holds ids or labels, so it is no feature")
        return Choice(columns, [])
    seen = [column for name in shown if (column := table.find(name))]
    reserved |= {table.find("id"), table.find("label"), *seen - read_numbers(table, seen).keys()}
    columns = [column for column in table.types if column not in reserved]
    counters = _counters(table, columns)
    return Choice([column for column in columns if column not in counters], counters)


def named(columns: Iterable[str], name: str) -> list[str]:
    """Return the column of that name, or those of the matrix of that name."""
    folded = name.strip().casefold()
    return [c for c in columns if folded in (key := c.strip().casefold(), key.rpartition("[")[0])]


def is_index(column: str) -> bool:
    """Return whether a column has a name that is given to row numbers."""
    return bool(_INDEX_NAME.fullmatch(column.strip()))


def _counters(table: Table, columns: list[str]) -> list[str]:
    """Return the columns of distinct whole numbers that have no gap, or an index's name."""

    def whole_and_distinct(columns: list[str], clause: str = "") -> dict[str, float]:
        casts = [f"coalesce(TRY_CAST({quoted(c)} AS DOUBLE), 0.5)" for c in columns]
        return {
            column: float(np.ptp(numbers))
            for column, numbers in zip(columns, table.arrays(casts, clause), strict=True)
            if (np.abs(numbers) < 2**53).all()
            and (numbers % 1 == 0).all()
            and len(np.unique(numbers)) == len(numbers)
        }

    suspects = list(whole_and_distinct(columns, f"LIMIT {_FIRST_ROWS}"))
    return [
        column
        for column, span in whole_and_distinct(suspects).items()
        if is_index(column) or span + 1 == len(table) >= _SHORTEST_COUNT
    ]
