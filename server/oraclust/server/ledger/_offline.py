"""What is done to a whole ledger, with no server."""

from typing import Any

import sqlalchemy as sa

from oraclust.audit import Checkpoint, Delivered, Entry, Verified, verify
from oraclust.errors import InvalidInput

from ._database import inspecting, open_database, reaching, snapshot
from ._entries import checkpoint
from ._reconciling import reconcile
from ._schema import entries, head, metadata

_ROWS_AT_ONCE = 2000


def verify_ledger(
    url: sa.URL, kept: Checkpoint | None = None, labels: Delivered | None = None
) -> Verified:
    """Verify the chain, and then the other tables. It only reads, so a server may be running."""
    with inspecting(url) as engine:
        return _verified(engine, kept, labels)


def copy_ledger(origin: sa.URL, destination: sa.URL) -> Checkpoint:
    """Copy a ledger into an empty one, whole or not at all, and verify both."""
    with inspecting(origin):  # which must exist
        pass
    with open_database(origin) as old, open_database(destination) as new:
        with reaching(origin):
            end = _verified(old).head
        with reaching(destination), old.connect() as reading, new.begin() as writing:
            snapshot(reading)
            writing.execute(sa.select(head).with_for_update())
            if checkpoint(writing).size:
                raise InvalidInput("the destination already has entries. It was left untouched.")
            writing.execute(head.delete())
            for table in metadata.sorted_tables:
                for rows in (
                    _streamed(reading, sa.select(table)).mappings().partitions(_ROWS_AT_ONCE)
                ):
                    writing.execute(table.insert(), list(map(dict, rows)))
            if new.dialect.name == "postgresql":
                writing.exec_driver_sql("SELECT setval('runs_id_seq', max(id)) FROM runs")
        with reaching(destination):
            return _verified(new, end).head


def _verified(
    engine: sa.Engine, kept: Checkpoint | None = None, labels: Delivered | None = None
) -> Verified:
    log = sa.select(entries).order_by(entries.c.sequence)
    with engine.connect() as connection, _streamed(connection, log) as rows:
        verified = verify(map(Entry._make, rows), kept, labels)
    with engine.connect() as connection:
        reconcile(connection)
    return verified


def _streamed(connection: sa.Connection, query: sa.Executable) -> sa.CursorResult[Any]:
    return connection.execute(query, execution_options={"yield_per": _ROWS_AT_ONCE})
