"""What the sources that are built on a file of items have in common."""

import asyncio
from abc import abstractmethod
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from oraclust.errors import InvalidInput
from oraclust.tables import Table, read_features
from oraclust.wire import check_ids

from ._source import Points, Source


class RowSource(Source):
    """Its items are the rows of `table`. The columns `features` are its points."""

    def __init__(self, table: Table, id_column: str | None, features: Sequence[str]) -> None:
        self.id_column, self.size = id_column, len(table)
        self.ids = table.ids(id_column)
        check_ids(self.ids)
        self._name = Path(table.name).name
        self._row = dict(zip(self.ids, count())).__getitem__ if id_column else self._numbered_row
        self._points: Points | InvalidInput
        try:
            names, values, categorical, _ = read_features(table, features)
            self._points = Points(self.ids, names, values, categorical)
        except InvalidInput as error:
            self._points = error  # the answers still serve the caller's own points

    async def points(self) -> Points:
        if isinstance(self._points, InvalidInput):
            raise InvalidInput(f"the source cannot supply points: {self._points}")
        return self._points

    async def fingerprint(self, ids: Sequence[str]) -> str:
        return self.revision if ids == self.ids else await asyncio.to_thread(self._fingerprint, ids)

    @abstractmethod
    def _fingerprint(self, ids: Sequence[str]) -> str:
        """Return one digest of these items. That of all is the `revision`."""

    def rows(self, ids: Sequence[str]) -> list[int]:
        """Return each item's row, or raise `InvalidInput`."""
        try:
            return list(map(self._row, ids))
        except KeyError as error:
            where = f"its column {self.id_column!r}" if self.id_column else "row numbers from 0"
            raise InvalidInput(
                f"unknown id {error.args[0]!r}: the ids of {self._name} are {where}, "
                f"such as {self.ids[0]!r}"
            ) from None

    def _numbered_row(self, item: str) -> int:
        if item.isdecimal() and (row := int(item)) < len(self.ids) and self.ids[row] == item:
            return row
        raise KeyError(item)
