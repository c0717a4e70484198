"""The `file` source: a table that already has the labels."""

import asyncio
from collections.abc import Mapping, Sequence
from hashlib import blake2b, sha256
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oraclust.errors import InvalidInput
from oraclust.tables import Table, read_table
from oraclust.wire import MAX_LABEL_BYTES, Money, Question, Value, check_ids, items_of

from ._settings import SourceSettings
from ._source import Answer, Points, Source


class FileSettings(SourceSettings):
    """`kind = "file"`."""

    path: Path
    label_column: str
    id_column: str | None = None
    pairs_only: bool = False

    def open(self, folder: Path) -> Source:
        table = read_table(folder / self.path)
        source = FileSource(table, self.label_column, self.id_column, self.price)
        source.pairs_only = self.pairs_only
        return source


class FileSource(Source):
    """Answers from a table's label column. An empty label is "cannot say".

    An item's content is its label and its other cells, so an edit voids that item's cached answers
    and no others. The file's path is no part of the version: it can move, or grow.
    """

    version = "1"
    instant = True

    def __init__(
        self, table: Table, label_column: str, id_column: str | None = None, price: Money = 0
    ) -> None:
        self.label_column, self.id_column, self.price = label_column, id_column, price
        if id_column is not None and table.column(id_column) == table.column(label_column):
            raise InvalidInput(f"the column {label_column!r} cannot be both the id and the label")
        self.size = len(table)
        self._name = Path(table.name).name
        self._ids = table.ids(id_column)
        self._rows = {item: row for row, item in enumerate(self._ids)}
        self._labels = table.labels(label_column)
        check_ids(self._ids)
        if long := [x for x in set(self._labels) if len(str(x).encode()) > MAX_LABEL_BYTES]:
            raise InvalidInput(
                f"{table.name}, row {self._labels.index(long[0])} (from 0): "
                f"the label has more than {MAX_LABEL_BYTES} bytes"
            )

        self._features = table.features(besides=[id_column, label_column])
        self._why_no_points = ""
        self._cells: NDArray[Any]
        try:
            self._cells = table.numbers(self._features)
        except InvalidInput as error:  # text, say: the labels still serve the caller's own points
            self._why_no_points = str(error)
            self._cells = table.digests(self._features)
        self.revision = self._fingerprint(self._ids)

    async def ask(self, questions: Mapping[str, Question]) -> dict[str, Answer]:
        return {key: Answer(self._answer(question)) for key, question in questions.items()}

    async def contents(self, ids: Sequence[str]) -> list[str]:
        cells, labels = self._cells, self._labels
        return [
            blake2b(cells[row].tobytes() + repr(labels[row]).encode(), digest_size=8).hexdigest()
            for row in self._find(ids)
        ]

    async def fingerprint(self, ids: Sequence[str]) -> str:
        return (
            self.revision if ids == self._ids else await asyncio.to_thread(self._fingerprint, ids)
        )

    async def points(self) -> Points:
        if self._why_no_points:
            raise InvalidInput(f"the source cannot supply points: {self._why_no_points}")
        return Points(self._ids, self._features, self._cells)

    def _answer(self, question: Question) -> Value:
        if isinstance(question, str):
            return self._labels[self._rows[question]]
        first, second = (self._labels[self._rows[item]] for item in items_of(question))
        return None if first is None or second is None else first == second

    def _fingerprint(self, ids: Sequence[str]) -> str:
        rows = self._find(ids)
        digest = sha256(np.take(self._cells, rows, axis=0).data)
        digest.update(repr([ids, [self._labels[row] for row in rows]]).encode())
        return digest.hexdigest()

    def _find(self, ids: Sequence[str]) -> list[int]:
        try:
            return list(map(self._rows.__getitem__, ids))
        except KeyError as error:
            where = f"its column {self.id_column!r}" if self.id_column else "row numbers from 0"
            raise InvalidInput(
                f"unknown id {error.args[0]!r}: the ids of {self._name} are {where}, "
                f"such as {self._ids[0]!r}"
            ) from None
