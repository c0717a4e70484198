"""A loaded file's columns, as ids, labels or features."""

import re
from collections.abc import Sequence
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

    def __init__(self, name: str, database: duckdb.DuckDBPyConnection) -> None:
        self.name = name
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
            return list(map(str, range(self._size)))
        column = self.column(name)
        ids = self._fetch(_as_text(column))
        if None in ids:
            raise self._fault(ids.index(None), column, "the id is empty")
        if len(set(ids)) < len(ids):
            first: dict[str, int] = {}
            row = next(row for row, item in enumerate(ids) if first.setdefault(item, row) != row)
            raise self._fault(
                row, column, f"the id {ids[row]!r} is a duplicate of row {first[ids[row]]}'s"
            )
        return ids

    def labels(self, name: str) -> list[str | int | None]:
        """Return a column as labels: text as typed, integers if stored so, `None` if empty."""
        column = self.column(name)
        whole = re.fullmatch(r"BOOLEAN|U?(TINYINT|SMALLINT|INTEGER)|BIGINT", self._types[column])
        return self._fetch(_quoted(column) if whole else _as_text(column))

    def numbers(self, names: Sequence[str]) -> NDArray[np.floating[Any]]:
        """Return columns as a finite array: float32 if all were stored so, else float64."""
        if not (columns := [self.column(name) for name in names]):
            raise InvalidInput(f"{self.name} has no columns to use as features")
        single = all(self._types[column] == "FLOAT" for column in columns)
        casts = ", ".join(
            f"coalesce(TRY_CAST({_quoted(column)} AS {'FLOAT' if single else 'DOUBLE'}), 'nan') "
            f"AS c{position}"
            for position, column in enumerate(columns)
        )
        fetched = self._database.execute(f"SELECT {casts} FROM cells").fetchnumpy()
        values = np.column_stack(list(fetched.values()))
        if not (finite := np.isfinite(values)).all():
            row, position = map(int, np.argwhere(~finite)[0])
            cell = self._fetch(_as_text(columns[position]))[row]
            what = (
                "the cell is empty or NaN" if cell is None else f"{cell!r:.80} is no finite number"
            )
            advice = "Mend it, or leave the column out (--features names those to use)."
            raise self._fault(row, columns[position], f"{what}. {advice}")
        return values

    def digests(self, names: Sequence[str]) -> NDArray[np.uint64]:
        """Return a column of numbers, each of which changes with its row's cells under `names`."""
        cells = ", ".join(_as_text(self.column(name)) for name in names)
        query = f"SELECT md5_number_lower([{cells}]::VARCHAR) AS digest FROM cells"
        return np.asarray(self._database.execute(query).fetchnumpy()["digest"])[:, None]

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


def _folded(name: str) -> str:
    return name.strip().casefold()


def _quoted(column: str) -> str:
    return '"' + column.replace('"', '""') + '"'


def _as_text(column: str) -> str:
    return f"nullif(trim({_quoted(column)}::VARCHAR), '')"
