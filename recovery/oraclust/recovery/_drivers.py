"""Run a state machine against an oracle: one driver that blocks and one that awaits."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

from oraclust.errors import OraclustError, SourceFailed

from ._machine import Recovery
from ._questions import Labels
from ._result import Progress, Result
from ._types import Label

OnProgress: TypeAlias = Callable[[Progress], object]


def drive(
    machine: Recovery,
    oracle: Callable[[Labels], Iterable[Label | None]],
    on_progress: OnProgress | None = None,
) -> Result:
    """Put each round's questions to `oracle` until `machine` is complete."""
    while (questions := machine.ask()) is not None:
        with _asking(machine):
            machine.tell(questions, oracle(questions))
        if on_progress:
            on_progress(machine.progress())
    return machine.result()


async def drive_async(
    machine: Recovery,
    oracle: Callable[[Labels], Awaitable[Iterable[Label | None]]],
    on_progress: OnProgress | None = None,
    compute: Callable[..., Awaitable[Any]] = asyncio.to_thread,
) -> Result:
    """Like `drive`. The machine's arithmetic goes through `compute`, off the event loop."""
    while (questions := await compute(machine.ask)) is not None:
        with _asking(machine):
            await compute(machine.tell, questions, await oracle(questions))
        if on_progress:
            on_progress(machine.progress())
    result: Result = await compute(machine.result)
    return result


@contextmanager
def _asking(machine: Recovery) -> Iterator[None]:
    """Let no failure of the oracle leave without the answers so far."""
    try:
        yield
    except OraclustError as error:
        error.partial = machine.result()
        raise
    except Exception as error:
        failure = SourceFailed(
            f"the oracle raised {error!r}. The answers so far are in error.partial.answers."
        )
        failure.partial = machine.result()
        raise failure from error
