"""`oraclust.v1.OracleService`."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial

from structlog.typing import FilteringBoundLogger

from oraclust import wire
from oraclust.errors import InvalidInput
from oraclust.v1 import oracle_pb2 as pb

from .._oracle import Oracle
from . import _messages
from ._calls import PRINCIPAL, Context, for_caller, page_size, rpc

_BATCHES_AT_ONCE = 16  # of one stream


class OracleService:
    """Answers questions, and keeps the runs that pay for them."""

    def __init__(self, oracle: Oracle, log: FilteringBoundLogger) -> None:
        self._oracle = oracle
        self._ledger = oracle.ledger
        self.log = log

    async def Query(self, requests: AsyncIterator[pb.QueryRequest], context: Context) -> None:
        slots, writing = asyncio.Semaphore(_BATCHES_AT_ONCE), asyncio.Lock()

        async def write(response: pb.QueryResponse) -> None:
            async with writing:
                await context.write(response)

        async def respond(request: pb.QueryRequest) -> None:
            await write(await self._respond(request, write))
            slots.release()

        async with asyncio.TaskGroup() as batches:
            async for request in requests:
                await slots.acquire()
                batches.create_task(respond(request))

    async def _respond(
        self, request: pb.QueryRequest, write: Callable[[pb.QueryResponse], Awaitable[None]]
    ) -> pb.QueryResponse:
        """Return the last response to a request, and `write` those in which some are pending."""
        log = self.log.bind(run=request.run[:200], request_id=request.request_id[:200])
        try:
            questions = wire.decode_questions(request)
            round = _messages.round_of(request)
            batch = await self._oracle.prepare(
                PRINCIPAL, request.run, request.request_id, questions, round
            )
            if request.validate_only:
                return pb.QueryResponse(request_id=request.request_id)
            response = partial(_messages.response, request.request_id, questions)
            replies = await self._oracle.answer(batch, lambda some: write(response(some)))
            log.info("batch served", questions=len(questions))
            return response(replies)
        except Exception as error:
            failure = wire.encode_failure(for_caller(error, log))
            log.info("batch failed", reason=failure.message)
            return pb.QueryResponse(request_id=request.request_id, failure=failure)

    @rpc
    async def ListSources(
        self, request: pb.ListSourcesRequest, context: Context
    ) -> pb.ListSourcesResponse:
        rest = sorted(name for name in self._oracle.sources if name > request.page_token)
        page = rest[: page_size(request.page_size)]
        sources, prices = self._oracle.sources, self._oracle.prices
        return pb.ListSourcesResponse(
            sources=[_messages.source(name, sources[name], prices[name]) for name in page],
            next_page_token=page[-1] if len(page) < len(rest) else "",
        )

    @rpc
    async def StreamPoints(self, request: pb.StreamPointsRequest, context: Context) -> None:
        for message in _messages.points(await self._oracle.source(request.source).points()):
            await context.write(message)

    @rpc
    async def CreateRun(
        self, request: pb.CreateRunRequest, context: Context
    ) -> pb.CreateRunResponse:
        limits = _messages.limits(request.limits)
        run = await self._oracle.create_run(PRINCIPAL, request.name, request.source, limits)
        return pb.CreateRunResponse(run=_messages.run(run, self._ledger.currency))

    @rpc
    async def GetRun(self, request: pb.GetRunRequest, context: Context) -> pb.GetRunResponse:
        run = await self._oracle.run(PRINCIPAL, request.name)
        return pb.GetRunResponse(run=_messages.run(run, self._ledger.currency))

    @rpc
    async def ListRuns(self, request: pb.ListRunsRequest, context: Context) -> pb.ListRunsResponse:
        size = page_size(request.page_size)
        found = await self._ledger.runs(PRINCIPAL, request.page_token, size + 1)
        return pb.ListRunsResponse(
            runs=[_messages.run(run, self._ledger.currency) for run in found[:size]],
            next_page_token=found[size - 1].key.name if len(found) > size else "",
        )

    @rpc
    async def UpdateRun(
        self, request: pb.UpdateRunRequest, context: Context
    ) -> pb.UpdateRunResponse:
        limits = _messages.limits(request.limits)
        run = await self._oracle.limit_run(PRINCIPAL, request.name, limits)
        return pb.UpdateRunResponse(run=_messages.run(run, self._ledger.currency))

    @rpc
    async def CancelQuestions(
        self, request: pb.CancelQuestionsRequest, context: Context
    ) -> pb.CancelQuestionsResponse:
        before, after = await self._oracle.cancel(PRINCIPAL, request.run, abandon=request.abandon)
        charged, pending = after.queries - before.queries, after.held_queries
        withdrawn = max(0, before.held_queries - charged - pending)
        return pb.CancelQuestionsResponse(withdrawn=withdrawn, charged=charged, pending=pending)

    @rpc
    async def CorrectAnswer(
        self, request: pb.CorrectAnswerRequest, context: Context
    ) -> pb.CorrectAnswerResponse:
        await self._oracle.correct(PRINCIPAL, request.source, *_messages.correction(request))
        return pb.CorrectAnswerResponse()

    @rpc
    async def StartRecovery(
        self, requests: AsyncIterator[pb.StartRecoveryRequest], context: Context
    ) -> pb.StartRecoveryResponse:
        first = await anext(aiter(requests), pb.StartRecoveryRequest())
        inputs, seed = _messages.pinned(first)
        ids = list(first.ids)
        async for request in requests:
            ids.extend(request.ids)
            if len(ids) > wire.MAX_IDS:
                raise InvalidInput(f"a recovery may have at most {wire.MAX_IDS:,} items")
        seed = await self._oracle.start_recovery(PRINCIPAL, first.run, inputs, seed, ids)
        return pb.StartRecoveryResponse(seed=seed)

    @rpc
    async def StreamRounds(self, request: pb.StreamRoundsRequest, context: Context) -> None:
        run = await self._oracle.run(PRINCIPAL, request.run)
        for (number, room, _), request_id, questions in await self._ledger.rounds(run.key):
            batch = pb.QueryRequest(request_id=request_id, run=request.run, round=number, room=room)
            wire.encode_questions(questions, into=batch)
            await context.write(pb.StreamRoundsResponse(batch=batch))

    @rpc
    async def FinishRecovery(
        self, request: pb.FinishRecoveryRequest, context: Context
    ) -> pb.FinishRecoveryResponse:
        run = await self._oracle.run(PRINCIPAL, request.run)
        seed = wire.optional(request, "seed")
        await self._ledger.finish_recovery(run.key, seed, _messages.result(request))
        return pb.FinishRecoveryResponse()
