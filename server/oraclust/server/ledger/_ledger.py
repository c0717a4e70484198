"""The ledger as the server sees it: each method is one durable change, or one read."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from functools import wraps
from typing import Concatenate, ParamSpec, TypeAlias, TypeVar

import sqlalchemy as sa

from oraclust.errors import InvalidInput

from . import (
    _admission,
    _budgets,
    _cache,
    _entries,
    _erasure,
    _jobs,
    _leases,
    _positions,
    _reconciling,
    _recoveries,
    _runs,
    _settlement,
    _tokens,
)
from ._books import Books
from ._database import open_database, purge, reaching
from ._schema import head
from ._writer import OnCommit, Writer

P = ParamSpec("P")
T = TypeVar("T")
_Method: TypeAlias = Callable[Concatenate["Ledger", P], Coroutine[None, None, T]]

_DEFAULT_CURRENCY = "USD"


def _writing(change: Callable[Concatenate[Books, P], T]) -> _Method[P, T]:
    @wraps(change)
    async def method(ledger: "Ledger", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await ledger._writer.apply(lambda books: change(books, *args, **kwargs))

    return method


def _reading(read: Callable[Concatenate[sa.Connection, P], T]) -> _Method[P, T]:
    @wraps(read)
    async def method(ledger: "Ledger", /, *args: P.args, **kwargs: P.kwargs) -> T:
        def connected() -> T:
            with reaching(ledger._engine.url), ledger._engine.connect() as connection:
                return read(connection, *args, **kwargs)

        return await asyncio.to_thread(connected)

    return method


class Ledger:
    """Each method is the function that it names, less its first argument.

    All raise `Unavailable` if the database fails, and may then be called again.
    """

    def __init__(self, engine: sa.Engine, writer: Writer, currency: str) -> None:
        self._engine = engine
        self._writer = writer
        self.currency = currency

    @classmethod
    @asynccontextmanager
    async def open(
        cls,
        url: sa.URL,
        currency: str | None = None,
        clock: Callable[[], float] = time.time,
        on_commit: OnCommit | None = None,
    ) -> AsyncIterator["Ledger"]:
        """Open the ledger at `url`, creating it if need be. `None` accepts its own currency."""
        with open_database(url) as engine:
            writer = Writer(engine, clock, on_commit)
            try:
                yield cls(engine, writer, await writer.apply(lambda b: _adopt(b, currency)))
            finally:
                await writer.close()

    create_run = _writing(_runs.create)
    limit_run = _writing(_budgets.limit_run)
    run = _reading(_runs.described)
    runs = _reading(_runs.page)
    limit_account = _writing(_budgets.limit_account)
    accounts = _reading(_budgets.limited_accounts)

    place = _reading(_positions.placed)
    admit = _writing(_admission.admit)
    move = _writing(_leases.move)
    settle = _writing(_settlement.settle)
    take_over = _writing(_leases.take_over)
    cancel = _writing(_settlement.cancel)
    pending = _reading(_leases.pending)

    cached = _reading(_cache.about)
    nearest_label = _reading(_cache.nearest_label)
    correct = _writing(_cache.correct)

    start_recovery = _writing(_recoveries.start)
    rounds = _reading(_recoveries.recorded_rounds)
    finish_recovery = _writing(_recoveries.finish)

    queue_job = _writing(_jobs.queue)
    claim_job = _writing(_jobs.claim)
    report_job = _writing(_jobs.report)
    store_labels = _writing(_jobs.store_labels)
    cancel_job = _writing(_jobs.cancel)
    job = _reading(_jobs.of_run)
    job_labels = _reading(_jobs.labels)

    grant = _writing(_tokens.grant)
    install_token = _writing(_tokens.install)
    revoke = _writing(_tokens.revoke)
    tokens = _reading(_tokens.by_digest)

    entries = _reading(_entries.page)
    checkpoint = _reading(_entries.checkpoint)
    reconcile = _reading(_reconciling.reconcile)
    mentions = _reading(_erasure.mentions)
    erase = _writing(_erasure.erase)
    purge = _reading(purge)


def _adopt(books: Books, currency: str | None) -> str:
    stored: str = books.execute(sa.select(head.c.currency)).scalar_one()
    if not stored:
        stored = currency or _DEFAULT_CURRENCY
        books.execute(head.update().values(currency=stored))
    if currency not in (None, stored):
        raise InvalidInput(
            f"the ledger's money is in {stored}, but the configuration has {currency}"
        )
    return stored
