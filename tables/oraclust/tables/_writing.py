"""Writes a result file, atomically: CSV, Parquet or JSON Lines, by its extension."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from oraclust.errors import InvalidInput
from oraclust.output import check_writable, csv_cells, drafting, replacing

from ._reading import read_table
from ._sql import literal, new_database, quoted
from ._table import Table

_HEADER = ["id", "label", "origin"]
_ORIGINS = {"asked", "implied", "predicted", "unknown"}
_PLACEHOLDER = 100  # bytes
_ROWS_AT_ONCE = 20_000
_FORMATS = {".csv": "csv", ".parquet": "parquet", ".jsonl": "json"}


def check_destination(path: Path) -> None:
    """Raise `InvalidInput` unless `write_labels` could write `path` and destroy no other table.

    That might be the very one that the oracle reads.
    """
    check_writable(path, list(_FORMATS))
    if path.exists() and not _is_expendable(path):
        raise InvalidInput(
            f"the output would overwrite {path}, which is no earlier output. Choose another name, "
            "or delete that file."
        )


def _is_expendable(path: Path) -> bool:
    try:
        old = read_table(path)
    except InvalidInput:  # a placeholder of one line is, and a table with a fault is not
        return path.stat().st_size < _PLACEHOLDER and len(path.read_bytes().splitlines()) < 2
    return [*old.types][:3] == _HEADER and {*old.values("DISTINCT origin")} <= _ORIGINS


def write_labels(
    path: Path,
    ids: Sequence[str],
    labels: Sequence[object],
    origins: Sequence[str],
    beside: Table | None = None,
) -> None:
    """Write the columns id, label and origin, and then those of the table `beside` them."""
    kept = _kept(beside, ids) if beside else {}
    if (kind := _FORMATS[path.suffix.lower()]) == "csv":
        cells = [beside.values(f"{quoted(column)}::VARCHAR") for column in kept] if beside else []
        _write_csv(path, [*_HEADER, *kept.values()], [ids, labels, origins, *cells])
        return
    database = beside.database if beside else new_database()
    texts = [ids, [None if x is None else str(x) for x in labels], list(map(str, origins))]
    database.register("result", dict(zip(_HEADER, np.array(texts, dtype=object), strict=True)))
    kinds = {type(label) for label in set(labels)} - {type(None)}
    label = "BOOLEAN" if kinds == {bool} else "BIGINT" if kinds == {int} else "VARCHAR"
    more = "".join(f", cells.{quoted(column)} AS {quoted(name)}" for column, name in kept.items())
    rows = f"""
        SELECT result.id::VARCHAR AS id, result.label::{label} AS label,
            result.origin::VARCHAR AS origin {more}
        FROM result {"POSITIONAL JOIN cells" if kept else ""}"""
    with drafting(path) as draft:
        try:
            database.execute(f"COPY ({rows}) TO {literal(str(draft))} (FORMAT {kind})")
        except duckdb.IOException as error:
            raise OSError(0, str(error)) from None


def _kept(table: Table, ids: Sequence[str]) -> dict[str, str]:
    """Return the name that each column gets. None takes one of the result's own."""
    names = {}
    for column in table.types:
        if column == table.find("id") and table.texts(column) == ids:
            continue
        name = column
        while name.strip().casefold() in _HEADER or (name != column and table.find(name)):
            name = f"input_{name}"
        names[column] = name
    return names


def _write_csv(path: Path, header: list[str], columns: list[Sequence[Any]]) -> None:
    with replacing(path) as file:
        file.write(",".join(csv_cells(header)) + "\n")
        for at in range(0, max(map(len, columns)), _ROWS_AT_ONCE):
            cells = (csv_cells(column[at : at + _ROWS_AT_ONCE]) for column in columns)
            file.write("\n".join(map(",".join, zip(*cells, strict=True))) + "\n")
