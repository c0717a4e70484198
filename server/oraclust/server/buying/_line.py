"""Calls to one source, within its limits on rate and concurrency and its own requests to wait."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from typing import TypeAlias

from oraclust.wire import Question, from_micros, queries_in, to_micros

from ..ledger import Verdict
from ..sources import Answer, Busy, Lost, Report, Source
from ._judging import judged
from ._subjects import price_of

Questions: TypeAlias = Mapping[str, Question]
Verdicts: TypeAlias = dict[str, Verdict]
Call: TypeAlias = Callable[[], Awaitable[Mapping[str, Report] | None]]

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.5, 60.0
_SHORTEST_PAUSE_SECONDS = 0.05  # or "Retry-After: 0" would make a busy loop


class Closed(Exception):
    """The server is stopping."""


class Line:
    """The way to one source, shared by all runs on this server."""

    def __init__(self, source: Source) -> None:
        self.source, rate = source, source.max_per_minute
        self.call_size = (
            min(source.batch_size, max(1, int(rate / 60))) if rate else source.batch_size
        )
        """The most questions to send at once: with a rate, a second's worth."""
        self.suspension = ""
        """If set, why nothing more may be bought."""
        self._spacing = 60 / rate if rate else 0.0
        self._slots = asyncio.Semaphore(source.max_concurrent)
        self._queue = asyncio.Lock()
        self._closed = asyncio.Event()
        self._next_question = self._paused_until = 0.0
        self._pause = _FIRST_PAUSE_SECONDS

    @asynccontextmanager
    async def turn(self, questions: int = 0) -> AsyncIterator[None]:
        """Wait until a call with so many new questions may be made.

        Raises:
            Closed: after `close`, unless the call buys nothing and need not wait.
        """
        if questions:
            async with self._queue:  # with no slot yet, so that look-ups can overtake
                await self._wait(self._next_question)
                await self._take_slot()
                self._next_question = time.monotonic() + questions * self._spacing
        else:
            await self._take_slot()
        try:
            if questions and self._closed.is_set():
                raise Closed
            yield
        finally:
            self._slots.release()

    async def call(self, call: Call, questions: Questions) -> Verdicts | Exception | None:
        """Make a call in one's turn. Return what it says of `questions`, or what it raised."""
        try:
            if (reports := await call()) is None:
                return None
            verdicts = judged(self.source, reports, questions)
        except Busy as busy:
            self._hold(busy.seconds)
            return busy
        except Exception as error:
            return error
        self._pause = _FIRST_PAUSE_SECONDS
        for key, verdict in verdicts.items():
            if isinstance(verdict, Answer | Lost) and verdict.cost is not None:
                self._watch(to_micros("a cost", verdict.cost), questions[key])
        return verdicts

    def close(self) -> None:
        """Turn away all who wait."""
        self._closed.set()

    def _hold(self, seconds: float | None) -> None:
        now = time.monotonic()
        if seconds is None:
            if now < self._paused_until:
                return
            seconds, self._pause = self._pause, min(2 * self._pause, _LONGEST_PAUSE_SECONDS)
        self._paused_until = max(self._paused_until, now + max(seconds, _SHORTEST_PAUSE_SECONDS))

    def _watch(self, cost: int, question: Question) -> None:
        if cost > (held := price_of(self.source, [question]) * queries_in(question)):
            self.suspension = (
                f"it charged {from_micros(cost)} where at most {from_micros(held)} was expected, "
                "so it is suspended. Check its prices and limits, and restart the server"
            )

    async def _take_slot(self) -> None:
        await self._slots.acquire()
        try:
            await self._wait(0)
        except BaseException:
            self._slots.release()
            raise

    async def _wait(self, until: float) -> None:
        while (left := max(until, self._paused_until) - time.monotonic()) > 0:
            if self._closed.is_set():
                raise Closed
            with suppress(TimeoutError):
                await asyncio.wait_for(self._closed.wait(), left)
