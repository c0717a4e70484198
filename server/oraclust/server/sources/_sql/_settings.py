"""The two ways to say where the labels are: a table and its columns, or queries."""

import re
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa
from pydantic import SecretStr, model_validator
from sqlalchemy.types import NullType

from oraclust.errors import InvalidInput

from .._settings import SourceSettings, Timeout
from .._source import Source
from ._database import Database
from ._source import Queries, SqlSource

# With no type, the database converts the ids to that of its column, and can use its index.
_IDS: sa.BindParameter[Any] = sa.bindparam("ids", expanding=True, type_=NullType())


class SqlSettings(SourceSettings):
    """`kind = "sql"`."""

    url: SecretStr
    id_column: str | None = None
    label_column: str | None = None
    table: str | None = None
    features: list[str] | None = None
    query: str | None = None
    points_query: str | None = None
    pairs_only: bool = False
    timeout: Timeout = 30

    @model_validator(mode="after")
    def _is_one_way(self) -> Self:
        for fault, message in [
            (bool(self.table) == bool(self.query), "give either table or query"),
            (
                self.table and not (self.id_column and self.label_column),
                "table needs id_column and label_column",
            ),
            (self.table and self.points_query, "a table's points are its features"),
            (
                self.query and self.features,
                "with query, give points_query in the place of features",
            ),
            (
                self.query and not re.search(r"(?i)\bIN(\s+|\s*\(\s*)(?-i::ids)\b", self.query),
                'query must be like "SELECT id, label FROM things WHERE id IN :ids"',
            ),
            (
                {name.casefold() for name in self.features or []}
                & {str(self.id_column).casefold(), str(self.label_column).casefold()},
                "the id and the label are no features",
            ),
        ]:
            if fault:
                raise InvalidInput(message)
        return self

    def open(self, folder: Path) -> Source:
        database = Database(self.url.get_secret_value(), folder, self.timeout)
        source = SqlSource(database, self._from_table() if self.table else self._from_queries())
        source.price, source.pairs_only = self.price, self.pairs_only
        source.id_column, source.label_column = self.id_column, self.label_column
        return source

    def _from_table(self) -> Queries:
        schema, _, name = str(self.table).rpartition(".")
        names = [str(self.id_column), str(self.label_column), *(self.features or [])]
        # Qualified names, or SQLite would take a misspelt column for a string.
        table = sa.table(name, *map(sa.column, names), schema=schema or None)
        id, label, *features = (table.c[name] for name in names)
        return Queries(
            meaning=[self.table, self.id_column, self.label_column],
            labels=sa.select(id, label).where(id.in_(_IDS)),
            points=sa.select(id, *features) if features else None,
            ids=(sa.select(id).where(id.in_(_IDS)), sa.select(id)),
        )

    def _from_queries(self) -> Queries:
        query = re.sub(r"\(\s*:ids\s*\)", " :ids", str(self.query))  # the list brings its own
        return Queries(
            meaning=query.split(),
            labels=sa.text(query).bindparams(_IDS),
            points=sa.text(self.points_query) if self.points_query else None,
        )
