"""One locked transaction, and the chain that it extends."""

import os
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any

import sqlalchemy as sa

from oraclust.audit import FORMAT, Outcome, entry_hash, payload_digest, stamp

from ._prepared import Prepared
from ._schema import entries, head
from ._stored import to_text
from ._values import RunKey

_LOCK_HEAD = Prepared(sa.select(head.c.size, head.c.hash).with_for_update())
_MOVE_HEAD = Prepared(head.update().values(size=sa.bindparam("size"), hash=sa.bindparam("hash")))


class Books:
    """The ledger, held by one writer at the moment `now`, in seconds since 1970."""

    def __init__(self, connection: sa.Connection, clock: Callable[[], float]) -> None:
        self.execute = connection.execute
        self.connection = connection
        self.size: int
        self._hash: str
        ((self.size, self._hash),) = self.run(_LOCK_HEAD, {})
        self.now = clock()
        self.time = stamp(datetime.fromtimestamp(self.now, UTC))
        self.written: list[tuple[Any, ...]] = []
        """The entries of this transaction."""
        self._stored_size = self.size
        self._unwritten: dict[sa.Table, list[tuple[Any, ...]]] = {}

    def run(
        self, statement: Prepared, values: dict[str, Any], listed: Sequence[str] = ()
    ) -> list[Any]:
        """Like `execute`, and faster."""
        return statement.run(self.connection, values, listed)

    def append(
        self,
        run: RunKey,
        outcome: Outcome,
        details: Mapping[str, object],
        *,
        request_id: str = "",
        quantity: int = 0,
        cost: int = 0,
        supersedes: int = 0,
    ) -> int:
        """Add an entry to the chain, and return its sequence number."""
        self.size += 1
        salt, payload = os.urandom(16).hex(), to_text(details)
        fields = (
            *(FORMAT, self.size, self.time, run.principal, run.name, run.source),
            *(run.source_version, request_id, str(outcome), quantity, cost, supersedes),
            payload_digest(salt, payload),
        )
        self._hash = entry_hash(self._hash, fields)
        self.insert(entries, (*fields, self._hash, salt, payload))
        return self.size

    def insert(self, table: sa.Table, row: tuple[Any, ...]) -> None:
        """Add a row, with a value for each column in order. It is visible after `flush`."""
        self._unwritten.setdefault(table, []).append(row)

    def flush(self) -> None:
        """Write the added rows."""
        for table, rows in self._unwritten.items():
            _insertion(table).run_many(self.connection, rows)
        self.written += self._unwritten.get(entries, ())
        self._unwritten.clear()

    def close(self) -> None:
        """Move the head to the last entry."""
        if self.size > self._stored_size:
            self.run(_MOVE_HEAD, {"size": self.size, "hash": self._hash})


@cache
def _insertion(table: sa.Table) -> Prepared:
    return Prepared(table.insert().inline())
