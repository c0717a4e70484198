"""Chooses the ids and the features for a recovery."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oraclust.client import Client, Points, SourceInfo
from oraclust.errors import InvalidInput
from oraclust.tables import Table, choose_features, named, read_features

_NAMES_SHOWN = 8


class Chosen(NamedTuple):
    """The points, and why each of some columns is no feature."""

    points: Points
    left_out: dict[str, str]


def from_source(client: Client, source: SourceInfo, names: list[str]) -> Points:
    """Return the source's own points, or only the features that `names` lists."""
    points = client.points(source.name)
    if not names:
        return points
    if missing := [name for name in names if not named(points.features, name)]:
        raise InvalidInput(
            f"the source has no feature {missing[0]!r}, only {points.features!r:.300}"
        )
    features = [feature for name in names for feature in named(points.features, name)]
    wanted = list(map(points.features.index, features))
    categorical = [name for name in points.categorical if name in features]
    return Points(points.ids, features, points.values[:, wanted], categorical)


def from_table(
    table: Table,
    id_column: str | None,
    besides: list[str | None],
    names: list[str],
    shown: Sequence[str] = (),
) -> Chosen:
    """Return a file's points. Its id column and the columns `besides` are never features."""
    columns, counters = choose_features(table, names, [id_column, *besides], shown)
    features, values, categorical, text = read_features(table, columns)
    left_out = dict.fromkeys(counters, "numbers the rows") | dict.fromkeys(text, "is free text")
    return Chosen(Points(table.ids(id_column), features, values, categorical), left_out)


def described(points: Points, left_out: dict[str, str]) -> str:
    """Return a sentence on which columns were used."""
    names = [
        f"{name} (categories)" if name in points.categorical else name for name in points.features
    ]
    text = ", ".join(names[:_NAMES_SHOWN])
    if len(names) > _NAMES_SHOWN:
        text += f" and {len(names) - _NAMES_SHOWN:,} more"
    reasons = "; ".join(f"{name}, which {reason}" for name, reason in left_out.items())
    return f"Features: {text}." + (reasons and f" Left out: {reasons}.")


def id_column_of(table: Table, source: SourceInfo) -> str | None:
    """Return the file's column of the source's ids, or `None` if those are row numbers."""
    if source.id_column and not table.find(source.id_column):
        raise InvalidInput(
            f"the source {source.name!r} knows its items by {source.id_column!r}, and {table.name} "
            "has no such column. Name the column of ids with --id-column."
        )
    return source.id_column


def check_row_for_row(client: Client, source: SourceInfo, points: Points, table: Table) -> None:
    """Refuse a file with no ids that was plainly filtered or sorted since the source saw it."""
    advice = "Rows are matched by position: keep them all in order, or give --id-column."
    name = table.name
    if source.size is None and table.emptied:
        raise InvalidInput(
            f"{name} has a row with every cell empty, which may or may not be an item. {advice}"
        )
    if source.size not in (None, len(points.ids)):
        raise InvalidInput(
            f"{name} has {len(points.ids):,} rows, but the source has {source.size:,}. {advice}"
        )
    try:
        theirs = client.points(source.name)
    except InvalidInput:
        return  # it has none to compare with
    # Single precision, so that a copy that went through float32 or a spreadsheet is recognised.
    originals = {np.sort(column).tobytes(): column for column in _coarse_columns(theirs)}
    matches = [
        np.array_equal(column, original)
        for column in _coarse_columns(points)
        if (original := originals.get(np.sort(column).tobytes())) is not None and np.ptp(column) > 0
    ]
    if matches and not any(matches):
        raise InvalidInput(f"{name} has the source's rows in another order. {advice}")


def _coarse_columns(points: Points) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        measured = points.values.T[~np.isin(points.features, points.categorical)]
        return np.nan_to_num(np.ascontiguousarray(measured, dtype=np.float32))
