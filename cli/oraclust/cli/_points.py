"""Chooses the ids and the features for a recovery."""

import numpy as np
from numpy.typing import NDArray

from oraclust.client import Client, Points, SourceInfo
from oraclust.errors import InvalidInput
from oraclust.tables import Table


def from_source(client: Client, source: SourceInfo, names: str | None) -> Points:
    """Return the source's own points, or the features that `names` lists."""
    points = client.points(source.name)
    if names is None:
        return points
    wanted = [name.strip() for name in names.split(",")]
    positions = {name.strip().casefold(): at for at, name in enumerate(points.features)}
    if missing := [name for name in wanted if name.casefold() not in positions]:
        raise InvalidInput(
            f"the source has no feature {missing[0]!r}, only {points.features!r:.300}"
        )
    return Points(points.ids, wanted, points.values[:, [positions[n.casefold()] for n in wanted]])


def from_table(
    table: Table, id_column: str | None, besides: list[str | None], names: str | None
) -> Points:
    """Return a file's points. Its id column and the columns `besides` are never features."""
    reserved = [name for name in (id_column, *besides) if name]
    features = table.features(besides=reserved)
    if names is not None:
        features = [table.column(name.strip()) for name in names.split(",")]
        if barred := [name for name in reserved if table.find(name) in features]:
            raise InvalidInput(f"the column {barred[0]!r} holds ids or labels, so it is no feature")
    return Points(table.ids(id_column), features, table.numbers(features))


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
        if (original := originals.get(np.sort(column).tobytes())) is not None and np.ptp(column)
    ]
    if matches and not any(matches):
        raise InvalidInput(f"{name} has the source's rows in another order. {advice}")


def _coarse_columns(points: Points) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(points.values.T, dtype=np.float32)
