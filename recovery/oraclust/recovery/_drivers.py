"""Run a state machine against an oracle: one driver that blocks and one that awaits."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeAlias

from oraclust.errors import OraclustError, SourceFailed

from ._machine import Recovery
from ._questions import Questions
from ._result import Progress, Result
from ._types import Label

OnProgress: TypeAlias = Callable[[Progress], object]


def drive(
    machine: Recovery,
    oracle: Callable[[Questions], Iterable[Label | None]],
    on_progress: OnProgress | None = None,
) -> Result:
    """Put each round's questions to `oracle` until `machine` is complete."""
    with _keeping_answers(machine):
        while (questions := machine.ask()) is not None:
            yielded: list[Label | None] = []
            try:
                with _blaming_oracle():
                    answers = oracle(questions)
                    if isinstance(answers, Iterator):  # a generator does its work only now
                        yielded.extend(answers)
                        answers = yielded
            except BaseException:
                kept = min(len(yielded), len(questions))
                machine.tell(replace(questions, rows=questions.rows[:kept]), yielded[:kept])
                raise
            machine.tell(questions, answers)
            if on_progress:
                on_progress(machine.progress())
    return machine.result()


async def drive_async(
    machine: Recovery,
    oracle: Callable[[Questions], Awaitable[Iterable[Label | None]]],
    on_progress: OnProgress | None = None,
    compute: Callable[..., Awaitable[Any]] = asyncio.to_thread,
) -> Result:
    """Like `drive`. The machine's arithmetic goes through `compute`, off the event loop."""
    with _keeping_answers(machine):
        while (questions := await compute(machine.ask)) is not None:
            with _blaming_oracle():
                answers = await oracle(questions)
            await compute(machine.tell, questions, answers)
            if on_progress:
                on_progress(await compute(machine.progress))
    result: Result = await compute(machine.result)
    return result


@contextmanager
def _keeping_answers(machine: Recovery) -> Iterator[None]:
    """Let nothing end the loop, not even Ctrl-C, without the result so far as its `partial`."""
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        vars(error)["partial"] = machine.result()
        raise


@contextmanager
def _blaming_oracle() -> Iterator[None]:
    try:
        yield
    except OraclustError:
        raise
    except Exception as error:
        raise SourceFailed(
            f"the oracle raised {error!r}. The answers so far are in error.partial.answers."
        ) from error
