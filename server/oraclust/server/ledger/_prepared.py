"""Statements on the path of every query. They are compiled once and run on the driver's own cursor,
because SQLAlchemy takes several times as long to run one as SQLite does.
"""

from collections import namedtuple
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.sql.compiler import SQLCompiler

LISTED: list[sa.ColumnClause[str]] = [sa.literal_column("@listed")]
"""For `column.in_`, where it must be a statement's last parameter."""


class _Compiled(NamedTuple):
    text: str
    names: Sequence[str]
    constants: dict[str, Any]
    place: str


class Prepared:
    """A statement whose values need no conversion: text and numbers."""

    def __init__(self, statement: sa.Select[Any] | sa.Update | sa.Insert | sa.Delete) -> None:
        self._statement = statement
        self._compiled: dict[str, _Compiled] = {}
        columns = statement.selected_columns.keys() if isinstance(statement, sa.Select) else []
        self._row: Callable[..., Any] = namedtuple("Row", columns, rename=True)  # type: ignore[misc]

    def run(
        self, connection: sa.Connection, values: dict[str, Any], listed: Sequence[str] = ()
    ) -> list[Any]:
        """Run it, and return its rows as named tuples."""
        text, names, constants, place = self._for(connection.dialect)
        if listed:
            text = text.replace("@listed", ",".join([place] * len(listed)))
        parameters = [values[name] if name in values else constants[name] for name in names]
        rows = _on_driver(connection, "execute", text, [*parameters, *listed])
        return [self._row(*row) for row in rows]

    def run_many(self, connection: sa.Connection, rows: Sequence[Sequence[Any]]) -> None:
        """Run it for each of `rows`, which has its parameters in order."""
        _on_driver(connection, "executemany", self._for(connection.dialect).text, rows)

    def _for(self, dialect: sa.Dialect) -> _Compiled:
        if dialect.name not in self._compiled:
            style, place = ("qmark", "?") if dialect.name == "sqlite" else ("format", "%s")
            positional = type(dialect)(paramstyle=style)  # type: ignore[call-arg]
            compiled: SQLCompiler = self._statement.compile(dialect=positional)
            constants = {
                name: value for name, value in compiled.params.items() if value is not None
            }
            self._compiled[dialect.name] = _Compiled(
                str(compiled), compiled.positiontup or [], constants, place
            )
        return self._compiled[dialect.name]


def _on_driver(connection: sa.Connection, method: str, text: str, values: Any) -> list[Any]:
    try:
        cursor = connection.connection.cursor()
        getattr(cursor, method)(text, values)
        return list(cursor.fetchall()) if cursor.description else []
    except connection.dialect.loaded_dbapi.Error as error:
        # A socket may be dead, unseen by SQLAlchemy. A file must roll back, or it stays locked.
        if connection.dialect.name != "sqlite":
            connection.invalidate()
        raise sa.exc.DBAPIError(None, None, error) from None
