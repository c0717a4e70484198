"""A user's database, read in transactions that cannot write and that end in time."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, DataError, DBAPIError, StatementError

from oraclust.errors import InvalidInput

from .._reports import Rejected
from .._secrets import blanked

_GUARDS = {
    "postgresql": ["SET TRANSACTION READ ONLY", "SET LOCAL statement_timeout = {milliseconds}"],
    "mysql": ["SET SESSION max_execution_time = {milliseconds}", "START TRANSACTION READ ONLY"],
    "mariadb": ["SET SESSION max_statement_time = {seconds}", "START TRANSACTION READ ONLY"],
    "sqlite": ["PRAGMA query_only = ON"],
}
_ROWS_AT_ONCE = 20_000
_STEPS_BETWEEN_GLANCES = 10_000  # of SQLite's, at the clock


class BadValue(Rejected):
    """The database cannot convert some value, such as the id "abc" for a column of numbers."""


class Database:
    """Every transaction is rolled back. The kinds in `_GUARDS` also refuse to write."""

    def __init__(self, text: str, folder: Path, timeout: float) -> None:
        url = _parsed(text, folder)
        self.timeout = timeout
        self.place = [url.get_backend_name(), url.host, url.port, sa.make_url(text).database]
        self.secrets = [url.password or "", *url.normalized_query.get("password", ())]
        options: dict[str, Any] = {"pool_pre_ping": True, "hide_parameters": True}
        if url.get_backend_name() in ("postgresql", "mysql", "mariadb"):
            options |= {"connect_args": {"connect_timeout": int(timeout) + 1}, "max_overflow": -1}
        try:
            self._engine = sa.create_engine(url, **options)
        except (ImportError, ArgumentError):
            extra = ": install oraclust's extra `postgres`" if "psycopg" in url.drivername else ""
            raise InvalidInput(f"no driver for {url.drivername} is installed{extra}") from None

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """Yield a connection. Its errors become `Rejected`, without their SQL or password."""
        connected = False
        try:
            with self._engine.connect() as connection:
                connected = True
                self._guard(connection)
                yield connection
        except StatementError as error:
            reason = blanked(str(error.orig), self.secrets).partition("\n")[0]
            if reason == "interrupted":
                reason = f"the query took more than {self.timeout:g} s"
            dropped = isinstance(error, DBAPIError) and error.connection_invalidated
            kind = BadValue if isinstance(error, DataError) else Rejected
            raise kind(reason, transient=dropped or not connected) from None

    @contextmanager
    def scanning(self, query: sa.Executable) -> Iterator[sa.Result[Any]]:
        """Yield a long result, which is fetched in parts."""
        with self.reading() as connection:
            streaming = connection.execution_options(yield_per=_ROWS_AT_ONCE)
            with streaming.execute(query) as result:
                yield result.yield_per(_ROWS_AT_ONCE)

    def spellings(self, ids: Sequence[str]) -> list[str | int]:
        """Return the values to search for. SQLite converts none for a column with no type."""
        numbers = (int(item) for item in ids if re.fullmatch(r"-?[0-9]{1,18}", item))
        return [*ids, *(numbers if self._engine.dialect.name == "sqlite" else ())]

    def close(self) -> None:
        """End the connections."""
        self._engine.dispose()

    def _guard(self, connection: sa.Connection) -> None:
        dialect = connection.dialect
        kind = "mariadb" if getattr(dialect, "is_mariadb", False) else dialect.name
        limits = {"seconds": self.timeout, "milliseconds": int(1000 * self.timeout) + 1}
        for guard in _GUARDS.get(kind, []):
            connection.exec_driver_sql(guard.format(**limits))
        if kind == "sqlite":
            deadline = time.monotonic() + self.timeout
            driver: Any = connection.connection.driver_connection
            driver.set_progress_handler(lambda: time.monotonic() > deadline, _STEPS_BETWEEN_GLANCES)


def _parsed(text: str, folder: Path) -> sa.URL:
    try:
        url = sa.make_url(text)
    except (ArgumentError, ValueError):
        raise InvalidInput('url must be like "postgresql://user:password@host/database"') from None
    if "@" in (url.host or ""):  # the rest of the password, which an error would show
        raise InvalidInput("url has an @ in its password: write it as %40")
    if url.drivername in ("postgresql", "postgres"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite":
        if not (path := folder / (url.database or "")).is_file():  # SQLite would create it
            raise InvalidInput(f"there is no database file {path}")
        return url.set(database=str(path.absolute()))
    return url
