"""Deals with a source until each purchase under one lease has a verdict."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from itertools import islice
from typing import TypeVar

from ..ledger import CANCELLED, Interrupted, Orphan, Stage, Unsettled, Verdict
from ..sources import Answer, Failed, Lost
from ._delivery import Delivery, Move, doubt
from ._line import Closed, Line, Questions, Verdicts
from ._subjects import is_current, price_of
from ._tracing import Silence, less, look_up, withdraw

T = TypeVar("T")

_FRUITLESS_CALLS = 5  # in a row, after which the rest of a batch is not sent
_FORGOTTEN = Failed("the source does not have the question. Nothing was charged.")


class Dealing:
    """`move` and `settle` are the ledger's, for this lease. Only their errors are raised."""

    def __init__(
        self, line: Line, move: Move, settle: Callable[[Verdicts], Awaitable[None]]
    ) -> None:
        self._line, self._source, self._move, self._settle = line, line.source, move, settle
        self._fruitless = 0
        self._halt: Verdict | None = None  # for all that is still queued

    async def buy(self, questions: Questions) -> None:
        """Send queued purchases."""
        await self._share_out(self._buy, queued := dict(questions), self._line.call_size)
        if queued and self._halt:
            await self._settle(dict.fromkeys(queued, self._halt))

    async def adopt(self, orphans: Mapping[str, Orphan]) -> None:
        """Find out what became of purchases that nobody was attending to."""
        if queued := {key for key, orphan in orphans.items() if orphan.stage == Stage.QUEUED}:
            await self._settle(dict.fromkeys(queued, Interrupted(charged=False)))
        cancelled = {key: o for key, o in less(orphans, queued).items() if o.cancelled}
        for some in (cancelled, less(orphans, {*queued, *cancelled})):
            await self._share_out(self._adopt, some, self._source.batch_size)

    async def _share_out(
        self, deal: Callable[[dict[str, T]], Awaitable[Verdicts]], work: dict[str, T], size: int
    ) -> None:
        """Take parts off `work`, several at a time, and settle each as soon as it is done."""

        async def worker() -> None:
            while work and not self._halt:
                part = {key: work.pop(key) for key in list(islice(work, size))}
                await self._settle(await deal(part))

        workers = [worker() for _ in range(0, len(work), size)[: self._source.max_concurrent]]
        for error in await asyncio.gather(*workers, return_exceptions=True):
            if error:
                raise error

    async def _buy(self, questions: Questions) -> Verdicts:
        verdicts = await Delivery(self._line, self._move, questions, in_doubt=False).carry_out()
        faults = [v for v in verdicts.values() if not isinstance(v, Answer) and v.reason]
        self._fruitless = self._fruitless + 1 if len(faults) == len(questions) else 0
        if faults and faults[0] in (Failed(CANCELLED), Interrupted(charged=False)):
            self._halt = faults[0]
        elif self._fruitless == _FRUITLESS_CALLS:
            self._halt = Failed(f"not sent, after {_FRUITLESS_CALLS} failures: {faults[0].reason}")
        return verdicts

    async def _adopt(self, orphans: dict[str, Orphan]) -> Verdicts:
        """Return the verdicts on orphans that were sent, and are all cancelled or all wanted."""
        questions = {key: orphan.item.question for key, orphan in orphans.items()}
        try:
            if any(orphan.cancelled for orphan in orphans.values()):
                return await self._withdraw(questions)
            return await self._trace(orphans, questions)
        except Closed:
            return {key: Unsettled(orphan.stage, 0) for key, orphan in orphans.items()}
        except Silence as silence:
            pending = Unsettled(Stage.PENDING, self._source.poll_every, str(silence))
            sent = doubt(self._line, f"asked what became of a purchase, {silence}")
            return {k: pending if o.stage == Stage.PENDING else sent for k, o in orphans.items()}

    async def _withdraw(self, questions: Questions) -> Verdicts:
        if (kept := await withdraw(self._line, questions)) is None:
            kept = await look_up(self._line, questions)
        if kept is None and price_of(self._source):
            return dict.fromkeys(questions, Lost("the question was cancelled after it was sent"))
        return dict.fromkeys(questions, Failed(CANCELLED)) | (kept or {})

    async def _trace(self, orphans: Mapping[str, Orphan], questions: Questions) -> Verdicts:
        line = self._line
        if (found := await look_up(line, questions)) is None:
            return dict.fromkeys(orphans, Interrupted(charged=price_of(self._source) > 0))
        again = {
            key: questions[key]
            for key, orphan in less(orphans, found).items()
            if orphan.stage == Stage.SENT and await is_current(self._source, orphan)
        }
        gone = less(questions, {*found, *again})
        found |= dict.fromkeys(gone, _FORGOTTEN) | (await withdraw(line, gone) or {})
        if again:
            found |= await Delivery(line, self._move, again, in_doubt=True).carry_out()
        return found
