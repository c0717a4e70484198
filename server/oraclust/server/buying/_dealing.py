"""Deals with a source until each purchase under one lease has a verdict."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from itertools import islice
from typing import TypeVar

from ..ledger import CANCELLED, Interrupted, Orphan, Stage, Unsettled, Verdict
from ..sources import Failed, Lost
from ._delivery import Delivery, Move, doubt
from ._line import Closed, Line, Questions, Verdicts
from ._subjects import is_current, price_of
from ._tracing import Silence, less, look_up, withdraw

T = TypeVar("T")

_FRUITLESS_CALLS = 5  # in a row, after which the rest of a batch is not sent
_MISSING = (
    "the source had a pending question, and now does not know it. If its address or project has "
    "changed, change that back. If the question was deleted, release it with `oraclust cancel`."
)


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
            await self._settle(dict.fromkeys(queued, Interrupted(sent=False)))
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
        delivery = Delivery(self._line, self._move, questions, in_doubt=False)
        verdicts = await delivery.carry_out()
        self._fruitless = self._fruitless + 1 if delivery.fruitless else 0
        if (first := next(iter(verdicts.values()))) in (Failed(CANCELLED), Interrupted(sent=False)):
            self._halt = first
        elif self._fruitless == _FRUITLESS_CALLS:
            self._halt = Failed(f"not sent, since {_FRUITLESS_CALLS} calls in a row had failed")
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
            wait, sent = (
                self._source.poll_every,
                doubt(self._line, f"asked what became of a purchase, {silence}"),
            )
            return {
                key: sent
                if orphan.stage == Stage.SENT
                else Unsettled(orphan.stage, wait, str(silence))
                for key, orphan in orphans.items()
            }

    async def _withdraw(self, questions: Questions) -> Verdicts:
        if (kept := await withdraw(self._line, questions)) is None:
            kept = await look_up(self._line, questions)
        if kept is None and price_of(self._source):
            return dict.fromkeys(questions, Lost("the question was cancelled after it was sent"))
        return dict.fromkeys(questions, Failed(CANCELLED)) | (kept or {})

    async def _trace(self, orphans: Mapping[str, Orphan], questions: Questions) -> Verdicts:
        line = self._line
        if (found := await look_up(line, questions)) is None:
            stuck = Lost("the source left the question pending, and has no way to look it up")
            return {
                key: Interrupted(sent=True) if orphan.stage == Stage.SENT else stuck
                for key, orphan in orphans.items()
            }
        again, outdated = {}, {}
        for key, orphan in less(orphans, found).items():
            if orphan.stage != Stage.SENT:
                found[key] = Unsettled(Stage.MISSING, self._source.poll_every, _MISSING)
            elif await is_current(self._source, orphan):
                again[key] = questions[key]
            else:
                outdated[key] = questions[key]
        found |= dict.fromkeys(outdated, Interrupted(sent=False)) | (
            await withdraw(line, outdated) or {}
        )
        if again:
            found |= await Delivery(line, self._move, again, in_doubt=True).carry_out()
        return found
