"""The `file` source: a table that already has the labels."""

from collections.abc import Mapping, Sequence
from hashlib import blake2b, sha256
from pathlib import Path

from pydantic_core import to_json

from oraclust.errors import InvalidInput
from oraclust.tables import Table, choose_features, read_table, row_digests
from oraclust.wire import MAX_LABEL_BYTES, Question, Value, items_of

from ._reports import Answer
from ._rows import RowSource
from ._settings import SourceSettings
from ._source import Source


class FileSettings(SourceSettings):
    """`kind = "file"`."""

    path: Path
    label_column: str
    id_column: str | None = None
    features: list[str] | None = None
    pairs_only: bool = False

    def open(self, folder: Path) -> Source:
        table = read_table(folder / self.path)
        source = FileSource(table, self.label_column, self.id_column, self.features)
        source.price, source.pairs_only = self.price, self.pairs_only
        return source


class FileSource(RowSource):
    """Answers from a table's label column. An empty label is "cannot say".

    An item's content is its label and its features, so an edit voids that item's cached answers
    and no others. The file's path is no part of the version: it can move, or grow.
    """

    version = "1"
    instant = True

    def __init__(
        self,
        table: Table,
        label_column: str,
        id_column: str | None = None,
        features: Sequence[str] | None = None,
    ) -> None:
        self.label_column = label_column
        if id_column is not None and table.column(id_column) == table.column(label_column):
            raise InvalidInput(f"the column {label_column!r} cannot be both the id and the label")
        self._labels = table.labels(label_column)
        columns, counters = choose_features(table, features, [id_column, label_column])
        super().__init__(table, id_column, columns)
        if long := [x for x in set(self._labels) if len(str(x).encode()) > MAX_LABEL_BYTES]:
            raise InvalidInput(
                f"{table.name}, row {self._labels.index(long[0])} (from 0): "
                f"the label has more than {MAX_LABEL_BYTES} bytes"
            )
        self._cells = row_digests(table, columns + counters)  # other rows decide which is which
        self.revision = self._fingerprint(self.ids)

    async def ask(self, questions: Mapping[str, Question]) -> dict[str, Answer]:
        return {key: Answer(self._answer(question)) for key, question in questions.items()}

    async def contents(self, ids: Sequence[str]) -> list[str]:
        cells, labels = self._cells, self._labels
        return [
            blake2b(f"{cells[row]} {labels[row]!r}".encode(), digest_size=8).hexdigest()
            for row in self.rows(ids)
        ]

    def _answer(self, question: Question) -> Value:
        if isinstance(question, str):
            return self._labels[self._row(question)]
        first, second = (self._labels[self._row(item)] for item in items_of(question))
        return None if first is None or second is None else first == second

    def _fingerprint(self, ids: Sequence[str]) -> str:
        cells, labels = self._cells, self._labels
        if ids is not self.ids:
            cells, labels = cells[rows := self.rows(ids)], [labels[row] for row in rows]
        digest = sha256(cells.astype("<u8").data)
        digest.update(to_json([ids, labels]))
        return digest.hexdigest()
