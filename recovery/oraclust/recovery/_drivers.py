"""Run a state machine against an oracle: one driver that blocks and one that awaits."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, TypeAlias, TypeVar

from oraclust.errors import InvalidInput, OraclustError, SourceFailed

from ._questions import Pulls, Questions
from ._result import Progress

Asked = TypeVar("Asked", Questions, Pulls)
Outcome = TypeVar("Outcome", covariant=True)
OnProgress: TypeAlias = Callable[[Progress], object]


class Machine(Protocol[Asked, Outcome]):
    """What `Recovery` and `ArmClustering` have in common."""

    def ask(self) -> Asked | None: ...
    def tell(self, questions: Asked, answers: Any) -> None: ...
    def progress(self) -> Progress: ...
    def result(self) -> Outcome: ...


def drive(
    machine: Machine[Asked, Outcome],
    oracle: Callable[[Asked], object],
    on_progress: OnProgress | None = None,
) -> Outcome:
    """Put each round's questions to `oracle` until `machine` is complete."""
    _check_callback(on_progress)
    with _keeping_answers(machine):
        while (questions := machine.ask()) is not None:
            yielded: list[object] = []
            try:
                with _blaming_oracle():
                    answers = oracle(questions)
                    if isinstance(answers, Iterator):  # a generator does its work only now
                        yielded.extend(answers)
                        answers = yielded
            except BaseException:
                machine.tell(questions[: len(yielded)], yielded[: len(questions)])
                raise
            machine.tell(questions, answers)
            if on_progress:
                on_progress(machine.progress())
    return machine.result()


async def drive_async(
    machine: Machine[Asked, Outcome],
    oracle: Callable[[Asked], Awaitable[object]],
    on_progress: OnProgress | None = None,
    compute: Callable[..., Awaitable[Any]] = asyncio.to_thread,
) -> Outcome:
    """Like `drive`. The machine's arithmetic goes through `compute`, off the event loop."""
    _check_callback(on_progress)
    with _keeping_answers(machine):
        while (questions := await compute(machine.ask)) is not None:
            with _blaming_oracle():
                answers = await oracle(questions)
            await compute(machine.tell, questions, answers)
            if on_progress:
                on_progress(await compute(machine.progress))
    result: Outcome = await compute(machine.result)
    return result


def _check_callback(on_progress: object) -> None:
    if on_progress is not None and not callable(on_progress):
        raise InvalidInput(f"on_progress must be a function, not {on_progress!r:.80}")


@contextmanager
def _keeping_answers(machine: Machine[Any, object]) -> Iterator[None]:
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
