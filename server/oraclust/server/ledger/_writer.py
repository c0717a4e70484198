"""The ledger's one writer: a thread that commits all waiting changes together."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any, NamedTuple, TypeAlias, TypeVar

import sqlalchemy as sa

from oraclust.audit import Entry
from oraclust.errors import Unavailable

from ._books import Books
from ._database import reaching

T = TypeVar("T")
OnCommit: TypeAlias = Callable[[Iterable[Entry]], None]

_LARGEST_GROUP = 256


class _Job(NamedTuple):
    change: Callable[[Books], Any]
    done: asyncio.Future[Any]


class Writer:
    """Applies changes in order. One may run twice, so it must touch nothing but its `Books`."""

    def __init__(
        self, engine: sa.Engine, clock: Callable[[], float], on_commit: OnCommit | None
    ) -> None:
        self._on_commit = on_commit
        self._engine = engine
        self._clock = clock
        self._loop = asyncio.get_running_loop()
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._closed = False
        self._thread = Thread(target=self._work, name="ledger", daemon=True)
        self._thread.start()

    async def apply(self, change: Callable[[Books], T]) -> T:
        """Return the result of `change` once it is durable. If it raises, it has no effect."""
        if self._closed:
            raise Unavailable("the ledger is closed")
        done: asyncio.Future[T] = self._loop.create_future()
        self._jobs.put(_Job(change, done))
        return await done

    async def close(self) -> None:
        """Commit what is waiting, and stop."""
        self._closed = True
        self._jobs.put(None)
        await asyncio.to_thread(self._thread.join)

    def _work(self) -> None:
        while True:
            waiting = [self._jobs.get()]
            waiting += [self._jobs.get() for _ in range(min(self._jobs.qsize(), _LARGEST_GROUP))]
            if group := [job for job in waiting if job]:
                self._loop.call_soon_threadsafe(_report, group, self._outcomes(group))
            if len(group) < len(waiting):
                return

    def _outcomes(self, group: list[_Job]) -> list[Any]:
        try:
            return self._commit(group)
        except Exception as error:
            if len(group) == 1 or isinstance(error, Unavailable):
                return [error] * len(group)
            return [self._outcomes([job])[0] for job in group]  # one fault must not fail the rest

    def _commit(self, group: list[_Job]) -> list[Any]:
        results = []
        with reaching(self._engine.url), self._engine.begin() as connection:
            books = Books(connection, self._clock)
            for job in group:
                results.append(job.change(books))
                books.flush()
            books.close()
        if self._on_commit:
            self._on_commit(map(Entry._make, books.written))
        return results


def _report(group: list[_Job], outcomes: list[Any]) -> None:
    for job, outcome in zip(group, outcomes, strict=True):
        with suppress(asyncio.InvalidStateError):  # its caller has left
            if isinstance(outcome, Exception):
                job.done.set_exception(outcome)
            else:
                job.done.set_result(outcome)
