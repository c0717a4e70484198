"""A loaded file's columns, as ids, labels or text."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oraclust.errors import InvalidInput

from ._sql import Database, as_text, quoted


class Table:
    """Rows and named columns. Names are matched whatever their letter case.

    In messages, rows count from 0 and leave out the header and blank lines, as default ids do.

    Attributes:
        emptied: Rows of nothing but separators that were left out, though data follows them.
        types: Each column's type in the `database`, whose table "cells" has the rows.
    """

    def __init__(self, name: str, database: Database, emptied: int = 0) -> None:
        self.name, self.database, self.emptied = name, database, emptied
        described = database.execute("DESCRIBE cells").fetchall()
        self.types: dict[str, str] = {column: kind for column, kind, *_ in described}
        self._by_name = {_folded(column): column for column in reversed(self.types)}
        self._ids: dict[str | None, list[str]] = {}
        self._size: int = self.values("count(*)")[0]
        if not self._size:
            raise InvalidInput(f"{name} has no rows")

    def __len__(self) -> int:
        return self._size

    def find(self, name: str) -> str | None:
        """Return the column that `name` refers to, if there is one."""
        return self._by_name.get(_folded(name))

    def column(self, name: str) -> str:
        """Return the column that `name` refers to, or raise `InvalidInput`."""
        if (column := self.find(name)) is None:
            raise InvalidInput(f"{self.name} has no column {name!r}, only {[*self.types]!r:.300}")
        return column

    def ids(self, name: str | None) -> list[str]:
        """Return a column as distinct ids, or the row numbers for `None`."""
        if name not in self._ids:
            self._ids[name] = self._read_ids(name)
        return self._ids[name]

    def _read_ids(self, name: str | None) -> list[str]:
        if name is None:
            numbers = list(map(str, range(self._size)))
            given = self.values(as_text(unused)) if (unused := self.find("id")) else numbers
            if unused and given != numbers and not set(given).isdisjoint(numbers):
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
            raise self.fault(
                row, column, f"the id {ids[row]!r} is a duplicate of row {first[ids[row]]}'s"
            )
        return ids

    def keys(self, name: str) -> list[str]:
        """Return a column as ids that may repeat."""
        ids = self.values(as_text(column := self.column(name)))
        if None in ids:
            raise self.fault(ids.index(None), column, "the id is empty")
        return ids

    def labels(self, name: str) -> list[str | int | None]:
        """Return a column as labels: text as typed, integers if stored so, `None` if empty."""
        column = self.column(name)
        if re.fullmatch(r"BOOLEAN|U?(TINYINT|SMALLINT|INTEGER)|BIGINT", self.types[column]):
            return self.values(quoted(column))
        if self.types[column] in ("FLOAT", "DOUBLE"):  # how a data frame stores integers with gaps
            return list(map(_as_label, self.values(f"{quoted(column)}::VARCHAR::DOUBLE")))
        return self.values(as_text(column))

    def texts(self, name: str) -> list[str]:
        """Return a column as it should be shown."""
        return self.values(f"coalesce({as_text(self.column(name))}, '')")

    def arrays(self, expressions: Sequence[str], clause: str = "") -> list[NDArray[Any]]:
        """Return what each expression selects from the cells. NULL is masked."""
        if not expressions:
            return []
        listed = ", ".join(f"{expression} AS c{at}" for at, expression in enumerate(expressions))
        fetched = self.database.execute(f"SELECT {listed} FROM cells {clause}").fetchnumpy()
        return list(fetched.values())

    def values(self, expression: str) -> list[Any]:
        """Return what one expression selects. NULL is `None`."""
        values: list[Any] = self.arrays([expression])[0].tolist()
        return values

    def fault(self, row: int, column: str, problem: str) -> InvalidInput:
        """Return the error about one cell."""
        return InvalidInput(f"{self.name}, row {row} (from 0), column {column!r}: {problem}")


def _as_label(number: float | None) -> str | int | None:
    if number is None or np.isnan(number):
        return None
    return int(number) if number.is_integer() and abs(number) < 2**63 else str(number)


def _folded(name: str) -> str:
    return name.strip().casefold()
