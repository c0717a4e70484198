"""Asks a source what became of purchases, and has it withdraw them."""

import asyncio
from collections.abc import Awaitable, Callable, Container, Mapping, Sequence
from functools import partial
from typing import TypeVar

from ..sources import Busy, Failed, Report
from ._judging import described
from ._line import Line, Questions, Verdicts

T = TypeVar("T")

PAUSES = (0.0, 0.1, 0.4, 1.6)
"""In seconds, before each attempt at a call."""


class Silence(Exception):
    """The source cannot be asked now."""


async def look_up(line: Line, questions: Questions) -> Verdicts | None:
    """Return the verdicts on those that the source has, or `None` if it can never tell."""
    return await _inquire(line, line.source.look_up, questions)


async def withdraw(line: Line, questions: Questions) -> Verdicts | None:
    """Return the verdicts on those that could not be withdrawn, or `None` if none ever can."""
    verdicts = await _inquire(line, line.source.cancel, questions)
    return verdicts and {key: v for key, v in verdicts.items() if not isinstance(v, Failed)}


def less(purchases: Mapping[str, T], keys: Container[str]) -> dict[str, T]:
    """Return `purchases` without `keys`."""
    return {key: purchase for key, purchase in purchases.items() if key not in keys}


async def _inquire(
    line: Line,
    method: Callable[[Sequence[str]], Awaitable[Mapping[str, Report] | None]],
    questions: Questions,
) -> Verdicts | None:
    if not questions:
        return {}
    for pause in PAUSES:
        await asyncio.sleep(pause)
        outcome: Verdicts | Exception | None = Busy()
        while isinstance(outcome, Busy):
            async with line.turn():
                outcome = await line.call(partial(method, list(questions)), questions)
        if not isinstance(outcome, Exception):
            return outcome
        trouble = described(line.source, outcome)
    raise Silence(trouble)
