"""The SDK's calls, for both the sync and the async client."""

import secrets
from collections.abc import Iterable, Sequence
from statistics import mode
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from oraclust import wire
from oraclust.errors import InvalidInput, NotFound, OraclustError
from oraclust.recovery import Label, plain_label, required_count, whole_number
from oraclust.v1 import oracle_pb2 as pb
from oraclust.v1 import question_pb2

from ._connection import Connection
from ._ids import Id, as_ids
from ._values import Cancellation, Points, RunUsage, SourceInfo

About: TypeAlias = Id | tuple[Id, Id]
"""An item, which stands for the question of its label, or a pair."""


class Core:
    """Each public method is documented on `Client` or `Run`."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    async def sources(self) -> list[SourceInfo]:
        pages = self.connection.pages("ListSources", pb.ListSourcesRequest())
        return [SourceInfo.decode(source) async for page in pages for source in page.sources]

    async def source(self, name: str) -> SourceInfo:
        sources = {source.name: source for source in await self.sources()}
        if name not in sources:
            raise NotFound(f"there is no source named {name!r}: the server has {[*sources]}")
        return sources[name]

    async def points(self, source: str) -> Points:
        request = pb.StreamPointsRequest(source=wire.check_name("a source's name", source))
        parts = await self.connection.collect("StreamPoints", request)
        return Points(
            ids=[item for part in parts for item in part.ids],
            features=list(parts[0].features),
            values=np.concatenate([wire.decode_array(part.values) for part in parts]),
            categorical=list(parts[0].categorical),
        )

    async def arms(self, source: str) -> list[str]:
        (await self.source(source)).sample_length()
        return (await self.points(source)).ids

    async def open_run(
        self, name: str, source: str, max_queries: int | None, max_cost: wire.Money | None
    ) -> None:
        limits = encode_limits(max_queries, max_cost)
        request = pb.CreateRunRequest(
            name=wire.check_name("a run's name", name),
            source=wire.check_name("a source's name", source),
            limits=limits,
        )
        if (await self.connection.call("CreateRun", request)).run.limits != limits:
            await self.connection.call("UpdateRun", pb.UpdateRunRequest(name=name, limits=limits))

    async def usage(self, run: str, principal: str = "") -> RunUsage:
        request = pb.GetRunRequest(name=wire.check_name("a run's name", run), principal=principal)
        return RunUsage.decode((await self.connection.call("GetRun", request)).run)

    async def runs(self, principal: str) -> list[RunUsage]:
        pages = self.connection.pages("ListRuns", pb.ListRunsRequest(principal=principal))
        return [RunUsage.decode(run) async for page in pages for run in page.runs]

    async def labels(self, run: str, ids: Iterable[Id]) -> list[Any]:
        return await self._ask(batches(run, as_ids(ids)))

    async def same_cluster(self, run: str, pairs: Iterable[Sequence[Id]]) -> list[Any]:
        return await self._ask(batches(run, list(map(_as_pair, pairs))))

    async def cancel(self, run: str, abandon: bool, principal: str) -> Cancellation:
        name = wire.check_name("a run's name", run)
        request = pb.CancelQuestionsRequest(run=name, abandon=abandon, principal=principal)
        done = await self.connection.call("CancelQuestions", request)
        return Cancellation(done.withdrawn, done.charged, done.pending)

    async def correct(self, source: str, about: About, answer: Label | None, reason: str) -> None:
        label = plain_label(answer)
        if not (isinstance(label, str | None) or (isinstance(label, int) and abs(label) < 2**63)):
            raise InvalidInput(f"an answer is text, a 64-bit integer or None, not {answer!r:.80}")
        await self._amend(source, about, reason, answer=wire.reply_fields(label))

    async def withdraw(self, source: str, about: About, reason: str) -> None:
        await self._amend(source, about, reason)

    async def _amend(self, source: str, about: About, reason: str, **change: Any) -> None:
        question = _as_pair(about) if isinstance(about, tuple | list) else as_ids([about])[0]
        request = pb.CorrectAnswerRequest(
            source=wire.check_name("a source's name", source),
            question=question_pb2.Question(**wire.question_fields(question)),
            reason=reason,
            **change,
        )
        await self.connection.call("CorrectAnswer", request)

    async def pull(
        self, run: str, arms: Iterable[Id], counts: Iterable[int]
    ) -> NDArray[np.float64]:
        ids = as_ids(arms)
        numbers = list(counts) if isinstance(counts, Iterable) else []
        if len(numbers) != len(ids):
            raise InvalidInput(f"give a list of {len(ids):,} counts, not {counts!r:.80}")
        if len(set(ids)) < len(ids):
            raise InvalidInput(f"the arm {mode(ids)!r} is named twice. Pull it once in each call.")
        blocks = list(map(wire.Block, ids, (required_count("a count", n) for n in numbers)))
        dimension = (await self.source((await self.usage(run)).source)).sample_length()
        means = await self._ask(batches(run, blocks, dimension=dimension))
        return np.array(means, dtype=np.float64).reshape(len(ids), dimension)

    async def _ask(self, requests: Sequence[pb.QueryRequest]) -> list[wire.Value]:
        for later in requests[1:]:  # an unknown id anywhere must stop the first purchase
            check = pb.QueryRequest(validate_only=True)
            check.MergeFrom(later)
            await self.connection.query(check)
        values = []
        for request in requests:
            for reply in await self.connection.query(request):
                if isinstance(reply, OraclustError):
                    raise reply
                values.append(reply)
        return values


def encode_limits(max_queries: int | None, max_cost: wire.Money | None) -> pb.Limits:
    """Return checked limits."""
    return pb.Limits(
        max_queries=whole_number("max_queries", max_queries),
        max_cost_micros=None if max_cost is None else wire.to_micros("max_cost", max_cost),
    )


def _as_pair(pair: Sequence[Id]) -> wire.Pair:
    if len(ids := as_ids(pair)) != 2:
        raise InvalidInput(f"a pair must have two ids, not be {ids!r:.200}")
    return wire.Pair(*ids)


def batches(
    run: str,
    questions: Sequence[wire.Question],
    round: int | None = None,
    room: int | None = None,
    *,
    dimension: int = 1,
) -> list[pb.QueryRequest]:
    """Return requests for `questions`, as many as their number and their answers' size call for."""
    requests, size = [], min(wire.MAX_BATCH, wire.MAX_NUMBERS // dimension)
    for start in range(0, len(questions), size):
        request = pb.QueryRequest(request_id=secrets.token_hex(12), run=run, round=round, room=room)
        wire.encode_questions(questions[start : start + size], into=request)
        requests.append(request)
    return requests
