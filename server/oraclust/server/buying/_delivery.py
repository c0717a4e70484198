"""Gets one call's questions to the source, and a verdict on each.

A purchase is voided only if the source cannot have it: it was never sent, or the call was rejected,
or the source does not know the key and has been told to bar it. One that is sent again keeps its
key, so a source that gets both copies sees a repeat.
"""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from functools import partial
from typing import TypeAlias

from ..ledger import CANCELLED, Interrupted, Stage, Unsettled, Verdict
from ..sources import Busy, Failed, Lost, Rejected
from ._judging import described
from ._line import Closed, Line, Questions, Verdicts
from ._subjects import price_of
from ._tracing import PAUSES, Silence, less, look_up, withdraw

Move: TypeAlias = Callable[[Collection[str], Stage, str], Awaitable[list[str]]]
"""`Ledger.move`, for one lease."""

_LOST = "It cannot tell whether it charged, so the attempt is charged as lost."


class _Cancelled(Exception):
    """The purchases are no longer wanted, or no longer this lease's."""


class Delivery:
    """If the questions are `in_doubt`, an earlier copy of them may yet reach the source."""

    def __init__(self, line: Line, move: Move, questions: Questions, *, in_doubt: bool) -> None:
        self._line, self._move, self._questions = line, move, questions
        self._in_doubt = in_doubt
        self._verdicts: Verdicts = {}
        self._trouble = ""

    @property
    def fruitless(self) -> bool:
        """Whether the call as a whole failed, or all that it bought was lost."""
        return all(isinstance(verdict, Lost) for verdict in self._verdicts.values())

    async def carry_out(self) -> Verdicts:
        """Return a verdict on each question. Only the ledger's errors are raised."""
        try:
            rest = await self._persist()
        except Closed:
            rest = Unsettled(Stage.SENT, 0) if self._in_doubt else Interrupted(sent=False)
        except _Cancelled:
            rest = Unsettled(Stage.SENT, 0) if self._in_doubt else Failed(CANCELLED)
        except Silence as silence:
            rest = doubt(self._line, f"{self._trouble}, and when it was asked again, {silence}")
        return dict.fromkeys(self._questions, rest) | self._verdicts

    @property
    def _open(self) -> Questions:
        return less(self._questions, self._verdicts)

    async def _persist(self) -> Verdict:
        """Collect what verdicts can be had, and return the one for the rest."""
        line = self._line
        for pause in PAUSES:
            await asyncio.sleep(pause)
            if isinstance(outcome := await self._send(), Exception):
                self._trouble = described(line.source, outcome)
            else:
                self._verdicts |= outcome or {}
                self._trouble = "the source left a question unanswered"
            if isinstance(outcome, Rejected):
                if outcome.transient:
                    continue
                break
            self._in_doubt = True
            found = await look_up(line, self._open)
            if found is None and price_of(line.source):
                return Lost(f"{self._trouble}. {_LOST}")
            self._verdicts |= found or {}
            if not self._open:
                break
        if self._in_doubt:
            self._verdicts |= await withdraw(line, self._open) or {}
        return Failed(f"{self._trouble}. Nothing was charged.")

    async def _send(self) -> Verdicts | Exception | None:
        line, questions = self._line, self._open
        while True:
            async with line.turn(len(questions)):
                if line.suspension:
                    return Rejected(line.suspension)
                await self._mark(questions, Stage.SENT)
                outcome = await line.call(partial(line.source.ask, questions), questions)
            if isinstance(outcome, Rejected) and not self._in_doubt:
                await self._mark(questions, Stage.QUEUED, described(line.source, outcome))
            if not isinstance(outcome, Busy):
                return outcome

    async def _mark(self, questions: Questions, stage: Stage, trouble: str = "") -> None:
        if len(await self._move(questions, stage, trouble)) < len(questions):
            raise _Cancelled


def doubt(line: Line, trouble: str) -> Unsettled:
    """Return the verdict on a purchase that the source may or may not have."""
    advice = "The price stays held while the server keeps asking: try again later."
    return Unsettled(Stage.SENT, line.source.poll_every, f"{trouble}. {advice}")
