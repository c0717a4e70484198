"""What the sources that show items to a labeller have in common. Only `show` columns leave."""

import json
from collections.abc import Sequence
from hashlib import blake2b, sha256
from pathlib import Path
from typing import Annotated, TypeAlias

from pydantic import AfterValidator, Field, StrictInt, StrictStr

from oraclust.errors import InvalidInput
from oraclust.tables import Table, choose_features, read_table
from oraclust.wire import MAX_LABEL_BYTES, Question, items_of

from ._rows import RowSource
from ._settings import SourceSettings

Shown: TypeAlias = dict[str, str]
"""An item's cells, by column."""


def _checked_labels(labels: list[str | int]) -> list[str | int]:
    texts = list(map(str, labels))
    if len(set(texts)) < max(2, len(texts)):
        raise InvalidInput("give two or more labels, and each once")
    if not all(t.isprintable() and 0 < len(t.encode()) <= MAX_LABEL_BYTES for t in texts):
        raise InvalidInput(f"a label has 1 to {MAX_LABEL_BYTES} bytes, all printable")
    return labels


Labels = Annotated[list[StrictStr | StrictInt], AfterValidator(_checked_labels)]


class ShowingSettings(SourceSettings):
    """The keys of every source that has `items`."""

    items: Path
    id_column: str | None = None
    show: list[str] = Field(min_length=1)
    features: list[str] | None = None
    labels: Labels | None = None
    version: str = ""
    """The user's own mark, for a change of meaning that no other key shows."""


class ShowingSource(RowSource):
    """An item's content is what is shown of it. The version is a digest of `meaning` and `show`.

    By default the features are all columns but ids, labels, and text that is shown.
    """

    def __init__(
        self,
        table: Table,
        id_column: str | None,
        show: Sequence[str],
        features: Sequence[str] | None = None,
        meaning: object = None,
    ) -> None:
        self._cells = {name: table.texts(name) for name in show}
        self._columns = [self._cells[name] for name in sorted(show, key=str.casefold)]
        super().__init__(
            table, id_column, choose_features(table, features, [id_column], show).columns
        )
        if features and isinstance(self._points, InvalidInput):
            raise self._points
        names = sorted(name.casefold() for name in show)
        self.version = sha256(json.dumps([names, meaning]).encode()).hexdigest()[:16]
        self.revision = self._fingerprint(self.ids)

    def shown(self, question: Question) -> list[Shown]:
        """Return what may be shown of a question's one or two items."""
        rows = self.rows(items_of(question))
        return [{name: cells[row] for name, cells in self._cells.items()} for row in rows]

    async def contents(self, ids: Sequence[str]) -> list[str]:
        columns = self._columns
        return [
            blake2b(
                json.dumps([cells[row] for cells in columns]).encode(), digest_size=8
            ).hexdigest()
            for row in self.rows(ids)
        ]

    def _fingerprint(self, ids: Sequence[str]) -> str:
        rows, digest = self.rows(ids), sha256(json.dumps(ids).encode())
        for cells in self._columns:
            digest.update(json.dumps([cells[row] for row in rows]).encode())
        return digest.hexdigest()


class ConfiguredSource(ShowingSource):
    """A `ShowingSource` from its settings. `meaning` is whatever else shapes its answers."""

    def __init__(self, settings: ShowingSettings, folder: Path, *meaning: object) -> None:
        self.price, self.label_set = settings.price, settings.labels
        meaning += (settings.version, sorted(map(repr, self.label_set or [])))
        table = read_table(folder / settings.items)
        super().__init__(table, settings.id_column, settings.show, settings.features, meaning)
