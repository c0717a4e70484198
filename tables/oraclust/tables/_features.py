"""Reads columns as features: numbers, lists of numbers, or categories, any of them with gaps."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from oraclust.errors import InvalidInput

from ._numbers import Floats, is_no_number, present, read_numbers
from ._sql import as_text, quoted
from ._table import Table

_FEW_LEVELS = 32
_SHORTEST_SUM = 5  # rows, below which the last could be their sum by chance
_RARE_TEXT = 0.02  # less text than this among numbers is a slip, and no category like "4+"
_LIKE_A_NUMBER = re.compile(r"[-+−($€£¥ ]*[\d.,]*\d[\d.,'’\s]*([eE][-+]?\d+)?[%$€£¥)\s-]*")
_SUMMING = re.compile(r"(?i)((grand )?totals?|sum|average|mean):?|(source|notes?): .*")
_ADVICE = "Name the columns to use with --features, or a source's features."


class Matrix(NamedTuple):
    """A row of `values` for each point, with NaN where one is missing."""

    names: list[str]
    values: Floats
    categorical: list[str]
    """The columns whose values only number their categories."""
    left_out: list[str]
    """The columns of free text, which tell a model nothing."""


def read_features(table: Table, columns: Sequence[str]) -> Matrix:
    """Return `columns`, in float32 if all the numbers were stored so. Empty ones are dropped."""
    blocks, names, categorical, left_out = [], list[str](), [], []
    for column, block in _numeric(table, columns).items():
        if block is None:
            if (block := _categories(table, column)) is None:
                left_out.append(column)
                continue
            categorical.append(column)
        elif np.isnan(block.flat[0]) and np.isnan(block).all():
            continue
        blocks.append(block)
        names += [column] if block.ndim == 1 else [f"{column}[{j}]" for j in range(block.shape[1])]
    if not blocks:
        why = f": {left_out[0]!r} is free text, which needs an embedding" if left_out else ""
        raise InvalidInput(f"{table.name} has no columns to use as features{why}. {_ADVICE}")
    values = np.column_stack(blocks)
    if np.isinf(values).any():
        row, at = map(int, np.argwhere(np.isinf(values))[0])
        raise table.fault(row, names[at], "the number is infinite")
    _refuse_a_footer(table, values, ~np.isin(names, categorical))
    return Matrix(names, values, categorical, left_out)


def read_finite(table: Table, columns: Sequence[str]) -> Floats:
    """Return `columns`, each of which must be full of numbers."""
    names, values, categorical, left_out = read_features(table, columns)
    if text := categorical + left_out:
        raise InvalidInput(f"{table.name} has text in the column {text[0]!r}. {_ADVICE}")
    for row, at in np.argwhere(np.isnan(values))[:1].tolist():
        raise table.fault(row, names[at], "the number is missing")
    return values


def _numeric(table: Table, columns: Sequence[str]) -> dict[str, Floats | None]:
    """Return each column's numbers, or `None` if it has text."""
    plain = read_numbers(table, list(columns))
    return {c: plain[c] if c in plain else read_vectors(table, c) for c in columns}


def read_vectors(table: Table, column: str) -> Floats | None:
    """Return a column of lists as a matrix. In text, a list is written as [1, 2]."""
    kind = table.types[column]
    if not (kind.endswith("]") or kind == "VARCHAR"):
        return None
    element = "FLOAT" if kind.startswith("FLOAT") else "DOUBLE"
    lists = f"TRY_CAST({quoted(column)} AS {element}[])"
    first = table.arrays(
        [f"coalesce(len({lists}) * sign(list_count({lists})), 0)"],
        f"WHERE {as_text(column)} <> '' LIMIT 1",
    )
    if not (width := int(first[0].sum())):
        return None
    (lengths,) = table.arrays([f"coalesce(len({lists}), 0)"])
    if kind == "VARCHAR" and 2 * np.count_nonzero(lengths) <= len(lengths):
        return None
    for row in np.flatnonzero(lengths != width)[:1].tolist():
        raise table.fault(row, column, f"the cell has {lengths[row]} numbers, and others {width}")
    return np.ma.filled(table.arrays([f"unnest({lists})"])[0], np.nan).reshape(-1, width)


def _categories(table: Table, column: str) -> Floats | None:
    """Number a column's categories, or return `None` if it is free text."""
    counts = Counter(cells := table.values(present(column)))
    filled = counts.total() - counts.pop(None, 0)
    words = [cell for cell in counts if not _LIKE_A_NUMBER.fullmatch(cell)]
    text, few = sum(counts[word] for word in words), len(counts) <= _FEW_LEVELS
    if 2 * text <= filled and (
        column in counts or not (few and text >= max(3, _RARE_TEXT * filled))
    ):
        strays = table.values(f"CASE WHEN {is_no_number(column)} THEN {present(column)} END")
        odd = next(filter(None, [*words, *strays]))
        problem = f"{odd!r:.80} is not a plain number, in a column of numbers. {_ADVICE}"
        if odd in words and (odd == column or odd == cells[0]):
            problem += (
                " If this row has names or units, keep only one line of names above the data."
            )
        raise table.fault(cells.index(odd), column, problem)
    if 2 * len(counts) > filled and not (few and len(counts) < filled):
        return None
    alike: dict[str, int] = {}  # "Red" and "red." are one category
    folded = {cell: normalize("NFKC", cell).casefold().rstrip(".") for cell in counts}
    codes = {cell: alike.setdefault(form, len(alike)) for cell, form in folded.items()}
    return np.array([codes.get(cell, np.nan) for cell in cells], dtype=np.float32)


def _refuse_a_footer(table: Table, values: Floats, numeric: NDArray[np.bool_]) -> None:
    """A last row of totals, or of a note alone, would be labelled as if it were a point."""
    last, rest = values[-1], values[:-1]
    if len(rest) < _SHORTEST_SUM:
        return
    if not (filled := numeric & ~np.isnan(last)).any():
        # A note may be in a column of categories, but is not one that other rows have.
        footer = numeric.sum() > 1 and not (
            (rest == last).any() or np.isnan(rest).all(axis=1).any()
        )
    else:
        at = np.argmax(np.where(filled, np.abs(last), -1))
        slack = min(0.005, 0.001 * abs(last[at]))  # for totals that were rounded
        footer = not (np.abs(rest[:, at]) >= abs(last[at])).any() and np.allclose(
            np.nansum(rest[:, filled], axis=0, dtype=np.float64), last[filled], 1e-4, slack
        )
    leading = next(iter(table.types))
    heading = str(table.arrays([quoted(leading)], f"OFFSET {len(rest)}")[0][0]).strip()
    if footer or (_SUMMING.fullmatch(heading) and table.texts(leading).count(heading) == 1):
        raise InvalidInput(
            f"the last row of {table.name} looks like totals or a note, and not a point. Delete "
            "it, or if it is a point, move it up."
        )
