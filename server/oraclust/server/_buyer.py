"""The one path by which every answer is bought: admit, send, settle.

Each such step runs in a task that the buyer owns, under a lease of its own, so a caller that leaves
cannot stop it half-way. Whatever ends a step early, a crash included, its lease runs out, and
`_tend` on this or another server traces its purchases.
"""

import asyncio
import secrets
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

from structlog.typing import FilteringBoundLogger

from oraclust.errors import Unavailable
from oraclust.wire import Question, Reply

from ._dealing import buy, trace
from .ledger import Batch, Ledger, Verdict
from .sources import Source

_TEND_SECONDS = 1.0
_RECHECK_SECONDS = 0.5  # for a purchase that another replica may settle
_DRAIN_SECONDS = 20.0

Replies: TypeAlias = dict[Question, Reply]


class Buyer:
    """Gets replies to batches, from the ledger where it can and from the sources where it must."""

    def __init__(
        self, ledger: Ledger, sources: Mapping[str, Source], log: FilteringBoundLogger
    ) -> None:
        self._ledger = ledger
        self._sources = sources
        self._log = log
        self._steps: dict[str, asyncio.Task[Replies]] = {}  # by lease
        self._unposted: dict[str, tuple[str, dict[str, Verdict]]] = {}  # by lease
        self._settled: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)  # by source
        self._pulling: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()  # by run
        self._draining = False

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        """Look after open purchases, and on leaving let those under way finish."""
        tending = asyncio.create_task(self._tend())
        try:
            yield
        finally:
            self._draining = True
            if self._steps:
                await asyncio.wait(self._steps.values(), timeout=_DRAIN_SECONDS)
            unfinished = [tending, *self._steps.values()]
            for task in unfinished:
                task.cancel()
            await asyncio.wait(unfinished)
            await self._post_again()

    async def answer(self, batch: Batch) -> Replies:
        """Return a reply to each question, waiting for any that is being bought already."""
        replies: Replies = {}
        while True:
            settled = self._settled[batch.run.source]
            replies |= await asyncio.shield(self._start(self._purchase, batch))
            if not (rest := [item for item in batch.items if item.question not in replies]):
                return replies
            batch = replace(batch, items=rest)
            with suppress(TimeoutError):
                await asyncio.wait_for(settled.wait(), _RECHECK_SECONDS)

    def _start(
        self, step: Callable[[Any, str], Coroutine[None, None, Replies]], subject: object
    ) -> asyncio.Task[Replies]:
        if self._draining:
            raise Unavailable("the server is stopping")
        lease = secrets.token_hex(8)
        task = self._steps[lease] = asyncio.create_task(step(subject, lease))
        task.add_done_callback(lambda _: self._forget(lease))
        return task

    def _forget(self, lease: str) -> None:
        task = self._steps.pop(lease)
        if not task.cancelled() and isinstance(error := task.exception(), Unavailable):
            self._log.error("ledger unavailable", reason=str(error))

    async def _purchase(self, batch: Batch, lease: str) -> Replies:
        source = self._sources[batch.run.source]
        if source.instant and source.dimension:
            # One request at a time, or all but one would read samples that they cannot have.
            async with self._pulling.setdefault(batch.run.id, asyncio.Lock()):
                return await self._read_first(source, await self._ledger.place(batch), lease)
        if source.instant:
            return await self._read_first(source, batch, lease)
        admission = await self._ledger.admit(batch, lease)
        if not admission.reserved:
            return admission.replies
        verdicts = await buy(source, admission.reserved)
        return admission.replies | await self._settle(batch.run.source, lease, verdicts)

    async def _read_first(self, source: Source, batch: Batch, lease: str) -> Replies:
        questions = {str(key): item.question for key, item in enumerate(batch.items)}
        in_hand = {questions[k]: v for k, v in (await buy(source, questions)).items()}
        return (await self._ledger.admit(batch, lease, in_hand)).replies

    async def _adopt(self, name: str, lease: str) -> Replies:
        live = [*self._steps, *self._unposted]
        if not (orphans := await self._ledger.take_over(name, lease, live)):
            return {}
        verdicts = await trace(self._sources[name], orphans, "the purchase was interrupted")
        return await self._settle(name, lease, verdicts)

    async def _settle(self, source: str, lease: str, verdicts: dict[str, Verdict]) -> Replies:
        self._unposted[lease] = source, verdicts  # paid for: if the ledger fails, try again later
        replies = await self._ledger.settle(lease, verdicts)
        self._unposted.pop(lease, None)
        if replies:
            self._settled.pop(source, asyncio.Event()).set()
        return replies

    async def _post_again(self) -> None:
        for lease, (source, verdicts) in list(self._unposted.items()):
            if lease not in self._steps:
                try:
                    await self._settle(source, lease, verdicts)
                except Exception as error:  # it must hold up no other purchase
                    self._log.error("answers not posted", source=source, error=repr(error))

    async def _tend(self) -> None:
        while True:
            with suppress(Unavailable):
                await self._post_again()
                for name, source in self._sources.items():
                    if not source.instant:
                        self._start(self._adopt, name)
            await asyncio.sleep(_TEND_SECONDS)
