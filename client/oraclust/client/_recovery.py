"""A recovery through a server: pin its inputs, replay its recorded rounds, and go on from there."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from oraclust.errors import BudgetExhausted, InvalidInput, OraclustError, Unavailable
from oraclust.recovery import (
    Axes,
    Known,
    Label,
    Labels,
    OnProgress,
    Options,
    Pairs,
    PointsLike,
    Questions,
    Recovery,
    Result,
    drive_async,
)
from oraclust.v1 import oracle_pb2 as pb
from oraclust.wire import Pair, decode_questions, items_of, optional

from ._core import Core, batches
from ._ids import Id
from ._inputs import Inputs
from ._pinning import Pinning, Rounds
from ._values import SourceInfo

_ROUNDS_WHEN_SLOW = 15

_Answers: TypeAlias = dict[tuple[int, ...], Label | None]  # by the sorted rows of each question


async def recover(
    core: Core,
    run: str,
    X: PointsLike | None,
    ids: Iterable[Id] | None,
    options: Options,
    known: Known | None,
    seed: int | None,
    on_progress: OnProgress | None,
) -> Result:
    """See `Run.recover`."""
    if (X is None) != (ids is None):
        raise InvalidInput(
            "give X together with its ids, or neither to use the source's points: "
            "without ids, a sorted or filtered X would get other items' labels"
        )
    source = await core.source((await core.usage(run)).source)
    if source.dimension:
        raise InvalidInput(f"the source {source.name!r} has arms, not points: use cluster_arms")
    if X is None or ids is None:
        points = await core.points(source.name)
        ids, X = points.ids, points.X
    if source.slow and not (options.batch_size or options.target_rounds):
        options = replace(options, target_rounds=_ROUNDS_WHEN_SLOW)
    compute = core.connection.compute
    remote = _Remote(core, run, source, await compute(Inputs.checked, X, ids, options, known, seed))
    machine, recorded = await remote.start()
    if (axes := Axes.of(X)).rows is None:
        axes = axes._replace(rows=remote.pinning.ids)
    try:
        for number, requests in recorded.items():
            await remote.replay(machine, number, requests)
        await remote.allow(machine)
        result = await drive_async(machine, partial(remote.ask, machine), on_progress, compute)
        await remote.pinning.finish(result)
        return await remote.pinning.billed(replace(result, axes=axes))
    except OraclustError as error:
        error.partial = replace(await compute(machine.result), axes=axes)
        if isinstance(error, BudgetExhausted) and error.partial.guarantee.max_error is not None:
            await remote.pinning.finish(
                error.partial
            )  # these labels are delivered, with a guarantee
        if not isinstance(error, Unavailable):
            error.partial = await remote.pinning.billed(error.partial)
        raise


class _Remote:
    """The run's side of one recovery."""

    def __init__(self, core: Core, run: str, source: SourceInfo, inputs: Inputs) -> None:
        self.pinning = Pinning(core, run, inputs.ids)
        self._connection = core.connection
        self._compute = core.connection.compute
        self._run, self._source = run, source
        self._inputs = inputs
        self._known_labels = {str(x): x for x in inputs.known.values() if x is not None}
        self._round = self._seed = 0
        self._rows: dict[str, int] = {}  # of the ids that have been asked about

    async def start(self) -> tuple[Recovery, Rounds]:
        """Return a machine that knows round 0, the cached answers, and the rounds to replay."""
        inputs, pairs = self._inputs, self._source.pairs_only
        seed, rounds = await self.pinning.start(await self._compute(inputs.pinned), inputs.seed)
        self._seed = seed
        requests = chain.from_iterable(rounds.values())
        if asked := {i for r in requests for q in decode_questions(r) for i in items_of(q)}:
            self._rows = {item: row for row, item in enumerate(inputs.ids) if item in asked}

        cached: _Answers = {}
        await self._gather(rounds.pop(0, []), into=cached)
        known = inputs.known | {rows if pairs else rows[0]: said for rows, said in cached.items()}
        options = vars(inputs.options)
        build = partial(Recovery, inputs.points, known=known, seed=seed, pairs=pairs, **options)
        return await self._compute(build), rounds

    async def replay(
        self, machine: Recovery, number: int, requests: Sequence[pb.QueryRequest]
    ) -> None:
        """Send a recorded round again. What was posted comes back free, and the rest is bought."""
        self._round = number
        await self._tell(machine, requests, await self._answers(machine, requests))

    async def ask(self, machine: Recovery, questions: Questions) -> list[Label | None]:
        """Return the answers to a new round."""
        self._round += 1
        ids, asked = self._inputs.ids, questions.rows.reshape(len(questions), -1).tolist()
        self._rows.update((ids[row], row) for rows in asked for row in rows)
        sent = [Pair(ids[r[0]], ids[r[1]]) if len(r) == 2 else ids[r[0]] for r in asked]
        answers = await self._answers(
            machine, batches(self._run, sent, self._round, questions.room)
        )
        if self._source.metered:  # answers cost less than was held for them
            await self.allow(machine, untold=len(asked))
        return [answers[tuple(sorted(rows))] for rows in asked]

    async def allow(self, machine: Recovery, untold: int = 0) -> None:
        """Limit the machine to what the run can afford, after `untold` queries that are paid."""
        left = (await self.pinning.core.usage(self._run)).affordable(self._source.price)
        machine.allow(None if left is None else left + untold)

    async def _answers(self, machine: Recovery, requests: Sequence[pb.QueryRequest]) -> _Answers:
        """Return a round's answers. If any fails, the machine still gets the others."""
        answers: _Answers = {}
        try:
            await self._gather(requests, into=answers)
        except OraclustError:
            await self._tell(machine, requests, answers)
            raise
        return answers

    async def _gather(self, requests: Sequence[pb.QueryRequest], into: _Answers) -> None:
        for request in requests:
            failure, request.seed = None, self._seed
            replies: list[Any] = await self._connection.query(request)
            for question, reply in zip(decode_questions(request), replies, strict=True):
                if isinstance(reply, OraclustError):
                    failure = failure or reply
                else:
                    into[tuple(sorted(self._rows[item] for item in items_of(question)))] = reply
                    failure = failure or self._mistyped(reply)
            if failure:
                raise failure

    def _mistyped(self, answer: Label | None) -> InvalidInput | None:
        """Return an error if `known` has this label in another type, as 2 for a file's "2"."""
        if answer is None or (given := self._known_labels.get(str(answer), answer)) == answer:
            return None
        return InvalidInput(
            f"known has the label {given!r}, but the source says {answer!r}. "
            "Give labels in the source's own type, under a new run's name."
        )

    async def _tell(
        self,
        machine: Recovery,
        requests: Sequence[pb.QueryRequest],
        answers: _Answers,
    ) -> None:
        rows, room = np.array(list(answers)), optional(requests[0], "room")
        questions = Pairs(rows, room) if rows.shape[-1] == 2 else Labels(rows.ravel(), room)
        await self._compute(machine.tell, questions, list(answers.values()))
