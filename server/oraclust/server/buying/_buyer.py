"""Admits batches, and has what they lack bought.

Each step runs in a task that the buyer owns, under a lease, so a caller that leaves cannot stop it
half-way. Whatever ends a step early, a crash included, its lease runs out, and `_tend` on this or
another server traces its purchases.
"""

import asyncio
import secrets
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias, TypeVar
from weakref import WeakValueDictionary

from structlog.typing import FilteringBoundLogger

from oraclust.errors import Unavailable
from oraclust.wire import Question, Reply

from ..ledger import Admission, Batch, Ledger
from ..sources import Failed, Source
from ._dealing import Dealing
from ._judging import described
from ._line import Line, Questions, Verdicts

T = TypeVar("T")
Replies: TypeAlias = dict[Question, Reply]
OnWait: TypeAlias = Callable[[Replies], Awaitable[None]]

_TEND_SECONDS = 0.5
_FIRST_RECHECK_SECONDS, _LONGEST_RECHECK_SECONDS = 0.5, 5.0  # for what another replica may settle
_DRAIN_SECONDS = 20.0


class Buyer:
    """Gets replies to batches, from the ledger where it can and from the sources where it must."""

    def __init__(
        self, ledger: Ledger, sources: Mapping[str, Source], log: FilteringBoundLogger
    ) -> None:
        self._ledger = ledger
        self._lines = {name: Line(source) for name, source in sources.items()}
        self._log = log
        self._steps: dict[asyncio.Task[Any], str] = {}  # with their leases
        self._unposted: defaultdict[str, Verdicts] = defaultdict(dict)  # by lease
        self._news: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)  # by source
        self._pulling: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()  # by run
        self._draining = False

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        """Look after open purchases, and on leaving let the calls under way finish."""
        tending = asyncio.create_task(self._tend())
        try:
            yield
        finally:
            self._draining = True
            for line in self._lines.values():
                line.close()
            with suppress(TimeoutError):
                async with asyncio.timeout(_DRAIN_SECONDS):
                    while self._steps:
                        await asyncio.wait(list(self._steps))
            unfinished = [tending, *self._steps]
            for task in unfinished:
                task.cancel()
            await asyncio.wait(unfinished)
            await self._post_again()

    async def answer(self, batch: Batch, on_wait: OnWait) -> Replies:
        """Return a reply to each question. While some are awaited, give `on_wait` the others."""
        replies: Replies = {}
        sending: asyncio.Task[Replies] | None = None
        pause, reported = _FIRST_RECHECK_SECONDS, -1
        while True:
            news = self._news[batch.run.source]
            admission, started = await asyncio.shield(self._start(self._admit, batch))
            replies |= admission.replies
            if batch.since is None:
                batch = replace(batch, since=admission.size)
            elif reported < len(replies) and _lacking(batch, replies).items:
                await on_wait(replies)
                reported = len(replies)
            if (batch := _lacking(batch, replies)).items:
                sending = started or sending
                await _first_of(news, sending, pause)
                pause = min(2 * pause, _LONGEST_RECHECK_SECONDS)
                if sending and sending.done() and not sending.cancelled():
                    replies |= sending.result()
                    batch, sending = _lacking(batch, replies), None
            if not batch.items:
                return replies

    def announce(self, source: str) -> None:
        """Wake those who wait for purchases from `source`: some have ended."""
        self._news.pop(source, asyncio.Event()).set()

    def _start(
        self, step: Callable[[Any, str], Coroutine[None, None, T]], subject: object
    ) -> asyncio.Task[T]:
        if self._draining:
            raise Unavailable("the server is stopping")
        lease = secrets.token_hex(8)
        return self._own(step(subject, lease), lease)

    def _own(self, step: Coroutine[None, None, T], lease: str) -> asyncio.Task[T]:
        self._steps[task := asyncio.create_task(step)] = lease
        task.add_done_callback(self._forget)
        return task

    def _forget(self, task: asyncio.Task[Any]) -> None:
        lease = self._steps.pop(task)
        if not task.cancelled() and (error := task.exception()):
            reason = str(error) if isinstance(error, Unavailable) else type(error).__name__
            self._log.error("step failed", request_id=lease, reason=reason)

    async def _admit(
        self, batch: Batch, lease: str
    ) -> tuple[Admission, asyncio.Task[Replies] | None]:
        """Return the admission, with the step that sends what it reserved."""
        line = self._lines[name := batch.run.source]
        if line.source.instant and line.source.dimension:
            # One request at a time, or all but one would read samples that they cannot have.
            async with self._pulling.setdefault(batch.run.id, asyncio.Lock()):
                return await self._read_first(line, await self._ledger.place(batch), lease), None
        if line.source.instant:
            return await self._read_first(line, batch, lease), None
        if not (admission := await self._ledger.admit(batch, lease)).reserved:
            return admission, None
        sending = self._deal(name, lease, lambda dealing: dealing.buy(admission.reserved))
        return admission, self._own(sending, lease)

    async def _read_first(self, line: Line, batch: Batch, lease: str) -> Admission:
        questions: Questions = {str(key): item.question for key, item in enumerate(batch.items)}
        said = await line.call(partial(line.source.ask, questions), questions) or {}
        trouble = "the source left a question unanswered"
        if isinstance(said, Exception):
            trouble = described(line.source, said)
            said = {}
        in_hand = {q: said.get(key) or Failed(trouble) for key, q in questions.items()}
        return await self._ledger.admit(batch, lease, in_hand)

    async def _adopt(self, name: str, lease: str) -> None:
        live = [*self._steps.values(), *self._unposted]
        if orphans := await self._ledger.take_over(name, lease, live):
            await self._deal(name, lease, lambda dealing: dealing.adopt(orphans))

    async def _deal(
        self, name: str, lease: str, deal: Callable[[Dealing], Awaitable[None]]
    ) -> Replies:
        replies: Replies = {}

        async def settle(verdicts: Verdicts) -> None:
            try:
                replies.update(await self._ledger.settle(lease, verdicts))
            except BaseException:
                self._unposted[lease] |= verdicts  # paid for, so they must be posted later
                raise

        await deal(Dealing(self._lines[name], partial(self._ledger.move, lease), settle))
        if replies:
            self.announce(name)
        return replies

    async def _post_again(self) -> None:
        for lease in self._unposted.keys() - self._steps.values():
            try:
                await self._ledger.settle(lease, self._unposted[lease])
                del self._unposted[lease]
            except Exception as error:  # it must hold up no other purchase
                self._log.error("answers not posted", error=repr(error))

    async def _tend(self) -> None:
        while True:
            with suppress(Unavailable):
                await self._post_again()
                for name, line in self._lines.items():
                    if not line.source.instant:
                        self._start(self._adopt, name)
            await asyncio.sleep(_TEND_SECONDS)


def _lacking(batch: Batch, replies: Replies) -> Batch:
    return replace(batch, items=[item for item in batch.items if item.question not in replies])


async def _first_of(news: asyncio.Event, step: asyncio.Task[Any] | None, seconds: float) -> None:
    """Wait for `step` if there is one, or else for `news`, but no longer than `seconds`."""
    if step:
        await asyncio.wait([step], timeout=seconds)
    else:
        with suppress(TimeoutError):
            await asyncio.wait_for(news.wait(), seconds)
