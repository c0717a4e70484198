"""Reads numbers as people write them, with a decimal comma or with marks between the thousands."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._sql import as_text, literal, quoted
from ._table import Table

Floats: TypeAlias = NDArray[np.floating[Any]]

_MISSING = "'na', 'n/a', '#n/a', '<na>', 'nan', 'null', 'none', '?', '-'"
_FIRST_ROWS = 200  # which spare most columns a closer look
_SPACES = "'’ \u00a0\u202f"


def present(column: str) -> str:
    """Return a column's cells as text, and NULL where they say that the value is missing."""
    return f"CASE WHEN lower({as_text(column)}) NOT IN ({_MISSING}) THEN {as_text(column)} END"


def read_numbers(table: Table, columns: list[str]) -> dict[str, Floats]:
    """Return those of `columns` that hold only numbers, with NaN for a missing one."""
    kinds = ["FLOAT" if table.types[column] == "FLOAT" else "DOUBLE" for column in columns]
    casts = [
        f"coalesce(TRY_CAST({quoted(column)} AS {kind}), 'nan')"
        for column, kind in zip(columns, kinds, strict=True)
    ]
    numbers = dict(zip(columns, table.arrays(casts), strict=True))
    unread = [
        column
        for column, values in numbers.items()
        if np.isnan(values).any()
        and _some_row(table, f"{is_no_number(column)} AND {present(column)} IS NOT NULL")
    ]
    for column in unread:
        del numbers[column]
    if any(_marks(table, column) for column in unread) or any(
        _may_be_thousands(table, *item) for item in numbers.items()
    ):
        numbers |= _localised(table, [c for c in columns if table.types[c] == "VARCHAR"])
    return numbers


def is_no_number(column: str) -> str:
    """Return whether DuckDB fails to read a cell as a number."""
    return f"TRY_CAST({quoted(column)} AS DOUBLE) IS NULL"


def _may_be_thousands(table: Table, column: str, values: Floats) -> bool:
    """No one writes decimals both as 950 and as 1.200."""
    first = values[:_FIRST_ROWS]
    if table.types[column] != "VARCHAR" or (np.abs(first) >= 1000).any():
        return False
    if (first != first.round(3))[~np.isnan(first)].any() or not (values > np.floor(values)).any():
        return False
    cell = quoted(column)
    mixed = (
        f"bool_or(NOT contains({cell}, '.')) AND bool_or(regexp_matches({cell}, '[.][0-9]{{2}}0$'))"
    )
    return bool(table.values(mixed)[0]) and _marks(table, column) == ".,"


def _localised(table: Table, columns: list[str]) -> dict[str, Floats]:
    """Read again, in every notation. Where a column fits two, the other columns decide."""
    fitting = {column: marks for column in columns if (marks := _marks(table, column))}
    certain = {marks for marks in fitting.values() if len(marks) == 1}
    numbers = {}
    for column, marks in fitting.items():
        if len(marks) > 1 and len(certain) != 1:
            cells = table.values(f"coalesce({present(column)}, '')")
            for row in (row for row, cell in enumerate(cells) if "," in cell or "." in cell):
                raise table.fault(
                    row,
                    column,
                    f"{cells[row]!r} may have three decimals, or be in the thousands. Save the "
                    "numbers with a decimal point, and with no mark between the thousands.",
                )
        mark = next(iter(certain)) if len(marks) > 1 and certain else marks[0]
        bare = f"regexp_replace({present(column)}, {literal(f'[{_groupers(mark)}]')}, '', 'g')"
        number = (
            f"coalesce({_ungrouped(column, mark)}, translate({bare}, ',−', '.-')::DOUBLE, 'nan')"
        )
        (numbers[column],) = table.arrays([number])
    return numbers


def _marks(table: Table, column: str) -> str:
    """Return the decimal marks, of point and comma, with which all of a column's cells fit."""

    def misfit(mark: str) -> str:
        whole = rf"\d+|[1-9]\d?\d?([{_groupers(mark)}]\d\d\d)+"
        pattern = rf"[-+−]?(({whole})([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?"
        fits = f"regexp_full_match({present(column)}, {literal(pattern)})"
        return f"CASE WHEN {_ungrouped(column, mark)} IS NULL THEN NOT {fits} END"

    return "".join(mark for mark in ".," if not _some_row(table, misfit(mark)))


def _ungrouped(column: str, mark: str) -> str:
    """Return the numbers that have no other mark, which need no slow pattern."""
    cell, other = f"{quoted(column)}::VARCHAR", _groupers(mark)[0]
    number = f"TRY_CAST(replace({cell}, ',', '.') AS DOUBLE)"
    return f"CASE WHEN NOT contains({cell}, '{other}') THEN {number} END"


def _some_row(table: Table, condition: str) -> bool:
    return bool(table.arrays(["1"], f"WHERE {condition} LIMIT 1")[0].size)


def _groupers(decimal_mark: str) -> str:
    return ",."[decimal_mark == ","] + _SPACES
