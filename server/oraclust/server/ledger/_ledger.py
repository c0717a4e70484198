"""The ledger as the server sees it: each method is one durable change, or one read."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence, Set
from contextlib import asynccontextmanager
from typing import TypeVar

import sqlalchemy as sa

from oraclust.audit import Entry
from oraclust.errors import InvalidInput
from oraclust.wire import Question, Reply, Value

from ..sources import Answer
from . import _admission, _cache, _leases, _positions, _recoveries, _runs, _settlement
from ._books import Books
from ._database import open_database, reaching
from ._schema import entries, head, runs
from ._values import Admission, Batch, Item, Limits, Orphan, Round, Run, RunKey, Stage, Verdict
from ._writer import Writer

T = TypeVar("T")

_DEFAULT_CURRENCY = "USD"


class Ledger:
    """Every method raises `Unavailable` if the database fails, and may then be called again."""

    def __init__(
        self, engine: sa.Engine, writer: Writer, clock: Callable[[], float], currency: str
    ) -> None:
        self._engine = engine
        self._write = writer.apply
        self._clock = clock
        self.currency = currency

    @classmethod
    @asynccontextmanager
    async def open(
        cls, url: sa.URL, currency: str | None = None, clock: Callable[[], float] = time.time
    ) -> AsyncIterator["Ledger"]:
        """Open the ledger at `url`, creating it if need be. `None` accepts its own currency."""
        with open_database(url) as engine:
            writer = Writer(engine, clock)
            try:
                yield cls(engine, writer, clock, await writer.apply(lambda b: _adopt(b, currency)))
            finally:
                await writer.close()

    async def create_run(
        self, principal: str, name: str, source: str, version: str, limits: Limits, price: int
    ) -> Run:
        """Return the run of this name, which is created if it does not exist."""
        return await self._write(
            lambda books: _runs.create(books, principal, name, source, version, limits, price)
        )

    async def limit_run(self, principal: str, name: str, limits: Limits) -> Run:
        """Replace those of a run's limits that are not `None` in `limits`."""
        return await self._write(lambda books: _runs.limit(books, principal, name, limits))

    async def run(self, principal: str, name: str) -> Run:
        """Return a run, or raise `NotFound`."""
        return await self._read(lambda c: _runs.explained(c, _runs.by_name(c, principal, name)))

    async def runs(self, principal: str, after: str, count: int) -> list[Run]:
        """Return up to `count` runs whose names sort after `after`."""
        query = _runs.SELECT_RUNS.where(runs.c.principal == principal, runs.c.name > after)
        query = query.order_by(runs.c.name).limit(count)
        return await self._read(
            lambda c: [_runs.explained(c, _runs.as_run(row)) for row in c.execute(query).all()]
        )

    async def place(self, batch: Batch) -> Batch:
        """Return `batch` with its blocks where `admit` would put them now."""
        return await self._read(lambda connection: _positions.placed(connection, batch))

    async def admit(
        self, batch: Batch, lease: str, in_hand: Mapping[Question, Verdict] | None = None
    ) -> Admission:
        """Reply to what is answered already, and reserve under `lease` what must be bought."""
        return await self._write(lambda books: _admission.admit(books, batch, lease, in_hand))

    async def settle(self, lease: str, verdicts: Mapping[str, Verdict]) -> dict[Question, Reply]:
        """Apply `verdicts`, by key, to the purchases still under `lease`. Return their replies."""
        return await self._write(lambda books: _settlement.settle(books, lease, verdicts))

    async def move(
        self, lease: str, keys: Collection[str], stage: Stage, trouble: str = ""
    ) -> list[str]:
        """Set the stage of those `keys` that are still under `lease` and wanted. Return them."""
        return await self._write(lambda books: _leases.move(books, lease, keys, stage, trouble))

    async def take_over(self, source: str, lease: str, live: Collection[str]) -> dict[str, Orphan]:
        """Renew the `live` leases, then move the source's expired purchases to `lease`."""
        return await self._write(lambda books: _leases.take_over(books, source, lease, live))

    async def cancel(self, run: RunKey, *, abandon: bool) -> None:
        """Void a run's queued purchases. Mark the others to be withdrawn, or `abandon` them."""
        await self._write(lambda books: _settlement.cancel(books, run, abandon=abandon))

    async def correct(
        self, principal: str, source: str, version: str, item: Item, new: Answer | None, reason: str
    ) -> None:
        """Replace the answer to a question, or for `None` withdraw it."""
        author = RunKey(_cache.CORRECTION, principal, "", source, version)
        await self._write(lambda books: _cache.correct(books, author, item, new, reason))

    async def nearest_label(self, source: str, version: str, text: str) -> Value:
        """Return the label that a source has given and that reads as `text`, or else any other."""
        return await self._read(lambda c: _cache.nearest_label(c, source, version, text))

    async def cached(
        self, run: RunKey, ids: Set[str], cache_for: float | None, *, pairs: bool
    ) -> list[Item]:
        """Return which labels or pairs of `ids` the cache has for a run, and for what content."""
        return await self._read(
            lambda c: _cache.about(c, run, ids, self._clock(), cache_for, pairs)
        )

    async def start_recovery(
        self,
        run: RunKey,
        inputs: Mapping[str, str],
        ids: Set[str],
        pairs: bool,
        items: str,
        seed: int | None,
        known: Sequence[Question],
    ) -> int:
        """Pin a recovery's inputs, or check them against those pinned. Return its seed."""
        return await self._write(
            lambda books: _recoveries.start(books, run, inputs, ids, pairs, items, seed, known)
        )

    async def rounds(self, run: RunKey) -> list[tuple[Round, str, list[Question]]]:
        """Return the round, request id and questions of each recorded batch, in order."""
        return await self._read(lambda connection: _recoveries.recorded_rounds(connection, run))

    async def finish_recovery(
        self, run: RunKey, seed: int | None, result: Mapping[str, object]
    ) -> None:
        """Enter a recovery's result in the log, unless it is there already."""
        await self._write(lambda books: _recoveries.finish(books, run, seed, result))

    async def entries(self, run: str, after: int, count: int, last: int = 0) -> list[Entry]:
        """Return up to `count` entries beyond `after`: only the `last` ones, or `run`'s, if set."""
        wanted = entries.c.run == run if run else sa.true()
        newest = sa.select(entries.c.sequence).where(wanted).order_by(entries.c.sequence.desc())
        start = sa.func.coalesce(newest.offset(last).limit(1).scalar_subquery(), 0)
        query = sa.select(entries).where(wanted, entries.c.sequence > (start if last else after))
        query = query.order_by(entries.c.sequence).limit(count)
        return await self._read(lambda connection: [*map(Entry._make, connection.execute(query))])

    async def _read(self, read: Callable[[sa.Connection], T]) -> T:
        def connected() -> T:
            with reaching(self._engine.url), self._engine.connect() as connection:
                return read(connection)

        return await asyncio.to_thread(connected)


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
