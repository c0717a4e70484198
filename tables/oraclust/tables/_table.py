"""A loaded file's columns, as ids, labels or features."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from oraclust.errors import InvalidInput

# DuckDB calls a column with no heading column0, column1 and so on.
_INDEX_NAME = re.compile(r"column0+|unnamed: 0|__index_level_\d+__")
_NO_REAL_NAME = re.compile(rf"column\d+|{_INDEX_NAME.pattern}")


class Table:
    """Rows and named columns. Names are matched whatever their letter case.

    In messages, rows count from 0 and leave out the header and blank lines, as default ids do.
    """

    def __init__(self, name: str, database: duckdb.DuckDBPyConnection, emptied: int = 0) -> None:
        self.name = name
        self.emptied = emptied
        """Rows of nothing but separators that were left out, though data follows them."""
        self._database = database
        described = database.execute("DESCRIBE cells").fetchall()
        self._types: dict[str, str] = {column: kind for column, kind, *_ in described}
        self._size: int = database.execute("SELECT count(*) FROM cells").fetchall()[0][0]
        if not self._size:
            raise InvalidInput(f"{name} has no rows")

    def __len__(self) -> int:
        return self._size

    def find(self, name: str) -> str | None:
        """Return the column that `name` refers to, if there is one."""
        return next((column for column in self._types if _folded(column) == _folded(name)), None)

    def column(self, name: str) -> str:
        """Return the column that `name` refers to, or raise `InvalidInput`."""
        if (column := self.find(name)) is None:
            raise InvalidInput(
                f"{self.name} has no column {name!r}. Its first line names {[*self._types]!r:.300}."
            )
        return column

    def features(self, *, besides: Sequence[str | None] = ()) -> list[str]:
        """Return all columns but those named, and those that are plainly ids or labels."""
        taken = {self.find(name) for name in ("id", "label", *besides) if name}
        return [c for c in self._types if c not in taken and not self._is_left_by_saving(c)]

    def ids(self, name: str | None) -> list[str]:
        """Return a column as distinct ids, or the row numbers for `None`."""
        if name is None:
            numbers = list(map(str, range(self._size)))
            given = self._fetch(_as_text(unused)) if (unused := self.find("id")) else numbers
            if given != numbers and not set(given).isdisjoint(numbers):
                raise InvalidInput(
                    f"{self.name} has a column {unused!r} whose values could be mistaken for the "
                    "row numbers that serve as ids. Name it as the id column (--id-column, or a "
                    "source's id_column), or rename it."
                )
            return numbers
        column, ids = self.column(name), self.keys(name)
        if len(set(ids)) < len(ids):
            first: dict[str, int] = {}
            row = next(row for row, item in enumerate(ids) if first.setdefault(item, row) != row)
            raise self._fault(
                row, column, f"the id {ids[row]!r} is a duplicate of row {first[ids[row]]}'s"
            )
        return ids

    def keys(self, name: str) -> list[str]:
        """Return a column as ids that may repeat."""
        ids = self._fetch(_as_text(column := self.column(name)))
        if None in ids:
            raise self._fault(ids.index(None), column, "the id is empty")
        return ids

    def labels(self, name: str) -> list[str | int | None]:
        """Return a column as labels: text as typed, integers if stored so, `None` if empty."""
        column = self.column(name)
        if re.fullmatch(r"BOOLEAN|U?(TINYINT|SMALLINT|INTEGER)|BIGINT", self._types[column]):
            return self._fetch(_quoted(column))
        if self._types[column] in ("FLOAT", "DOUBLE"):  # how a data frame stores integers with gaps
            return list(map(_as_label, self._fetch(_quoted(column))))
        return self._fetch(_as_text(column))

    def texts(self, name: str) -> list[str]:
        """Return a column as it should be shown."""
        return self._fetch(f"coalesce({_as_text(self.column(name))}, '')")

    def has_text(self, name: str) -> bool:
        """Return whether some cell of a column is neither empty nor a number."""
        cell = _as_text(self.column(name))
        return bool(
            self._fetch(f"bool_or({cell} IS NOT NULL AND TRY_CAST({cell} AS DOUBLE) IS NULL)")[0]
        )

    def numbers(self, names: Sequence[str]) -> NDArray[np.floating[Any]]:
        """Return columns as a finite array: float32 if all were stored so, else float64."""
        if not (columns := [self.column(name) for name in names]):
            raise InvalidInput(f"{self.name} has no columns to use as features")
        values = self._cast(columns, otherwise=lambda _: "NULL")
        if not (finite := np.isfinite(values)).all():
            row, position = map(int, np.argwhere(~finite)[0])
            cell = self._fetch(_as_text(columns[position]))[row]
            what = (
                "the cell is empty or NaN" if cell is None else f"{cell!r:.80} is no finite number"
            )
            advice = (
                "Each feature needs a column of numbers. "
                "Name those to use with --features, or a source's features."
            )
            raise self._fault(row, columns[position], f"{what}. {advice}")
        return values

    def digests(self, names: Sequence[str]) -> NDArray[np.floating[Any]]:
        """Return what `numbers` would, with a digest for each cell that is not a number."""
        if not (columns := [self.column(name) for name in names]):
            return np.empty((self._size, 0))
        return self._cast(columns, otherwise=lambda c: f"md5_number_lower({_as_text(c)})")

    def _cast(
        self, columns: Sequence[str], otherwise: Callable[[str], str]
    ) -> NDArray[np.floating[Any]]:
        kind = "FLOAT" if all(self._types[column] == "FLOAT" for column in columns) else "DOUBLE"
        casts = ", ".join(
            f"coalesce(TRY_CAST({_quoted(column)} AS {kind}), {otherwise(column)}::{kind}, 'nan') "
            f"AS c{position}"
            for position, column in enumerate(columns)
        )
        fetched = self._database.execute(f"SELECT {casts} FROM cells").fetchnumpy()
        return np.column_stack(list(fetched.values()))

    def _is_left_by_saving(self, column: str) -> bool:
        """Return whether a column has no real name, and is empty or a data frame's index."""
        if not _NO_REAL_NAME.fullmatch(_folded(column)):
            return False
        cells = self._fetch(_as_text(column))
        if not any(cells):
            return True
        numbers = {cell for cell in cells if cell and cell.isdecimal()}
        return len(numbers) == self._size and bool(_INDEX_NAME.fullmatch(_folded(column)))

    def _fetch(self, expression: str) -> list[Any]:
        fetched = self._database.execute(f"SELECT {expression} AS cell FROM cells").fetchnumpy()
        return list(fetched["cell"].tolist())

    def _fault(self, row: int, column: str, problem: str) -> InvalidInput:
        return InvalidInput(f"{self.name}, row {row} (from 0), column {column!r}: {problem}")


def _as_label(number: float | None) -> str | int | None:
    if number is None or np.isnan(number):
        return None
    return int(number) if number.is_integer() and abs(number) < 2**63 else str(number)


def _folded(name: str) -> str:
    return name.strip().casefold()


def _quoted(column: str) -> str:
    return '"' + column.replace('"', '""') + '"'


def _as_text(column: str) -> str:
    return f"nullif(trim({_quoted(column)}::VARCHAR), '')"
