"""The person at the terminal as a source. The server's thread asks, and the main one answers."""

import asyncio
from collections.abc import Mapping
from concurrent.futures import Future
from queue import SimpleQueue
from typing import NamedTuple

from oraclust.server.sources import Rejected, Report, ShowingSource
from oraclust.wire import Question

LEFT = "the person at the keyboard left it unanswered"


class Request(NamedTuple):
    """A question that awaits its `reply`."""

    question: Question
    reply: Future[Report]


class Keyboard(ShowingSource):
    """One question at a time, so that each answer is in the ledger before the next is asked."""

    kind = "keyboard"
    batch_size = max_concurrent = 1
    requests: SimpleQueue[Request | None] | None = None
    """Where the questions go, while somebody is there."""

    async def ask(self, questions: Mapping[str, Question]) -> dict[str, Report]:
        ((key, question),) = questions.items()
        if (requests := self.requests) is None:
            raise Rejected(LEFT)
        requests.put(request := Request(question, Future()))
        return {key: await asyncio.wrap_future(request.reply)}
