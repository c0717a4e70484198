"""Opens a SQLite or PostgreSQL database as a ledger. All that differs between the two is here."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from sqlite3 import Connection as SQLiteConnection
from sqlite3 import connect
from typing import Any

import sqlalchemy as sa
from filelock import FileLock, Timeout
from sqlalchemy.exc import DBAPIError

from oraclust.errors import InvalidInput, Unavailable

from ._schema import VERSION, VERSION_TABLE, jobs, purchases

_MIGRATION_LOCK = int.from_bytes(b"oraclust")
_NETWORK = {"connect_timeout": "10", "keepalives_idle": "10", "tcp_user_timeout": "30000"}


@contextmanager
def open_database(url: sa.URL) -> Iterator[sa.Engine]:
    """Yield an engine on a ledger at the current version, creating or migrating it first."""
    with ExitStack() as stack, reaching(url):
        sqlite = url.get_backend_name() == "sqlite"
        engine = _sqlite(url, stack) if sqlite else _postgresql(url)
        stack.callback(engine.dispose)
        with engine.begin() as connection:
            if sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")  # sqlite3 starts none for DDL
            else:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            _migrate(connection, url)
            if sqlite:  # this server has the file to itself, so every lease is a dead one's
                for table in (purchases, jobs):
                    connection.execute(table.update().values(expires=0))
        if sqlite:  # only now, because it rewrites the header of a file that might not be ours
            with engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        yield engine


@contextmanager
def inspecting(url: sa.URL) -> Iterator[sa.Engine]:
    """Yield an engine for reading a ledger that exists. It takes no lock, and migrates nothing."""
    if url.get_backend_name() != "sqlite":
        engine = _postgresql(url)
    elif (path := Path(url.database or "")).is_file():
        engine = sa.create_engine(
            url, creator=lambda: connect(f"{path.as_uri()}?mode=ro", uri=True)
        )
    else:
        raise InvalidInput(f"there is no ledger {path}")
    try:
        with reaching(url):
            with engine.connect() as connection:
                if (version := _version(connection)) != VERSION:
                    found = f"a ledger of version {version}" if version else "no ledger"
                    raise InvalidInput(
                        f"{_shown(url)} is {found}, and this reads version {VERSION}"
                    )
            yield engine
    finally:
        engine.dispose()


def snapshot(connection: sa.Connection) -> None:
    """Make the reads that follow on a fresh connection see the ledger at one moment."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN")
    else:
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")


def purge(connection: sa.Connection) -> bool:
    """Drop SQLite's pages from before an erasure. Return `False` if a reader still holds them."""
    sqlite = connection.dialect.name == "sqlite"
    return not (sqlite and connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar())


@contextmanager
def reaching(url: sa.URL) -> Iterator[None]:
    """Turn the driver's errors into `Unavailable`, without their SQL, values or password."""
    try:
        yield
    except DBAPIError as error:
        reason = str(error.orig).partition("\n")[0]
        raise Unavailable(f"the ledger {_shown(url)} failed: {reason}") from None


def _sqlite(url: sa.URL, stack: ExitStack) -> sa.Engine:
    path = Path(url.database or "").resolve()
    if not path.parent.is_dir():
        raise InvalidInput(f"the ledger's folder {path.parent} does not exist")
    try:
        stack.enter_context(FileLock(f"{path}.lock", blocking=False, thread_local=False))
    except Timeout:
        raise Unavailable(
            f"the ledger {path} is in use by another server. Talk to that one, or stop it."
        ) from None
    except OSError as error:
        raise InvalidInput(f"cannot write the ledger {path}: {error.strerror}") from None
    engine = sa.create_engine(url, hide_parameters=True)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: SQLiteConnection, _: object) -> None:
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA secure_delete = ON")  # or erased text would linger in the file
        connection.execute("PRAGMA cache_size = -65536")  # KiB
        connection.execute("PRAGMA wal_autocheckpoint = 16384")  # pages

    return engine


def _postgresql(url: sa.URL) -> sa.Engine:
    if not find_spec("psycopg"):
        raise InvalidInput("a PostgreSQL ledger needs oraclust's extra `postgres` to be installed")
    # A writer must see all that committed while it waited for the head, whatever the default is.
    engine = sa.create_engine(
        url.set(drivername="postgresql+psycopg", query={**_NETWORK, **url.query}),
        isolation_level="READ COMMITTED",
        hide_parameters=True,
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        # A replica that freezes while it has locked the head would otherwise stop all the others.
        connection.execute("SET idle_in_transaction_session_timeout = '10s'")
        connection.commit()

    return engine


def _version(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table(VERSION_TABLE):
        return None
    version: str | None = connection.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}"))
    return version


def _migrate(connection: sa.Connection, url: sa.URL) -> None:
    version, sqlite = _version(connection), url.get_backend_name() == "sqlite"
    if sqlite and not version and sa.inspect(connection).get_table_names():
        raise InvalidInput(f"{_shown(url)} is some other database, not a ledger. It is untouched.")
    if version == VERSION:
        return

    from alembic import command, config, script  # slow to import, and seldom needed

    alembic = config.Config(attributes={"connection": connection, "version_table": VERSION_TABLE})
    folder = Path(__file__).with_name("migrations")
    alembic.set_main_option("script_location", str(folder).replace("%", "%%"))
    known = {step.revision for step in script.ScriptDirectory.from_config(alembic).walk_revisions()}
    if version is not None and version not in known:
        raise InvalidInput(
            f"the ledger {_shown(url)} has version {version}, but this oraclust knows only up to "
            f"{VERSION}. It was left untouched: upgrade oraclust."
        )
    command.upgrade(alembic, VERSION)


def _shown(url: sa.URL) -> str:
    return str(url.database if url.get_backend_name() == "sqlite" else url.set(query={}))
