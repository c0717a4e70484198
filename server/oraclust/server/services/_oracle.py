"""`oraclust.v1.OracleService`."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import Any

from oraclust import wire
from oraclust.errors import InvalidInput
from oraclust.v1 import oracle_pb2 as pb

from .._access import Role
from . import _messages
from ._calls import Call, Service, page_of, page_size, rpc

_BATCHES_AT_ONCE = 16  # of one stream


class OracleService(Service):
    """Answers questions, and keeps the runs that pay for them."""

    @rpc(Role.QUERY)
    async def Query(self, requests: AsyncIterator[pb.QueryRequest], call: Call) -> None:
        slots, writing = asyncio.Semaphore(_BATCHES_AT_ONCE), asyncio.Lock()

        async def write(response: pb.QueryResponse) -> None:
            async with writing:
                await call.context.write(response)

        async def respond(request: pb.QueryRequest) -> None:
            began, facts = time.monotonic(), _facts(request, call)
            try:
                response = await self._respond(request, call, write)
            except Exception as error:
                failure = wire.encode_failure(self.record("Batch", began, error, **facts))
                await write(pb.QueryResponse(request_id=request.request_id[:1000], failure=failure))
            else:
                await write(response)
                self.record("Batch", began, None, **facts)
            slots.release()

        async with asyncio.TaskGroup() as batches:
            async for request in requests:
                await slots.acquire()
                batches.create_task(respond(request))

    async def _respond(
        self,
        request: pb.QueryRequest,
        call: Call,
        write: Callable[[pb.QueryResponse], Awaitable[None]],
    ) -> pb.QueryResponse:
        """Return the last response to a request, and `write` those in which some are pending."""
        questions, round = wire.decode_questions(request), _messages.round_of(request)
        caller = await call.current_caller()
        batch = await self.oracle.prepare(caller, request.run, request.request_id, questions, round)
        if request.validate_only:
            return pb.QueryResponse(request_id=request.request_id)
        response = partial(_messages.response, request.request_id, questions)
        return response(await self.oracle.answer(batch, lambda some: write(response(some))))

    @rpc(Role.QUERY)
    async def ListSources(
        self, request: pb.ListSourcesRequest, call: Call
    ) -> pb.ListSourcesResponse:
        sources = self.oracle.sources
        page, more = page_of((n for n in sources if call.caller.has(Role.QUERY, n)), str, request)
        described = [_messages.source(name, sources[name]) for name in page]
        return pb.ListSourcesResponse(sources=described, next_page_token=more)

    @rpc(Role.QUERY)
    async def StreamPoints(self, request: pb.StreamPointsRequest, call: Call) -> None:
        call.caller.require(Role.QUERY, request.source)
        for message in _messages.points(await self.oracle.source(request.source).points()):
            await call.context.write(message)

    @rpc(Role.QUERY)
    async def CreateRun(self, request: pb.CreateRunRequest, call: Call) -> pb.CreateRunResponse:
        limits = _messages.limits(request.limits)
        run = await self.oracle.create_run(call.caller, request.name, request.source, limits)
        return pb.CreateRunResponse(run=_messages.run(run, self.oracle.ledger.currency))

    @rpc(Role.QUERY, Role.AUDIT)
    async def GetRun(self, request: pb.GetRunRequest, call: Call) -> pb.GetRunResponse:
        run = await self.oracle.run(call.caller.reach(request.principal, Role.AUDIT), request.name)
        return pb.GetRunResponse(run=_messages.run(run, self.oracle.ledger.currency))

    @rpc(Role.QUERY, Role.AUDIT)
    async def ListRuns(self, request: pb.ListRunsRequest, call: Call) -> pb.ListRunsResponse:
        size, ledger = page_size(request.page_size), self.oracle.ledger
        principal, _, name = request.page_token.partition("\n")
        if not (principal + name).isprintable():
            raise InvalidInput(f"{request.page_token!r:.80} is not a page token")
        found = await ledger.runs(
            call.caller.reach(request.principal, Role.AUDIT), (principal, name), size + 1
        )
        last = found[size - 1].key if len(found) > size else None
        return pb.ListRunsResponse(
            runs=[_messages.run(run, ledger.currency) for run in found[:size]],
            next_page_token=f"{last.principal}\n{last.name}" if last else "",
        )

    @rpc(Role.QUERY)
    async def UpdateRun(self, request: pb.UpdateRunRequest, call: Call) -> pb.UpdateRunResponse:
        key = await self.oracle.key(call.caller, request.name, request.principal)
        limits, ledger = _messages.limits(request.limits), self.oracle.ledger
        run = await ledger.limit_run(call.caller.principal, key.principal, key.name, limits)
        return pb.UpdateRunResponse(run=_messages.run(run, ledger.currency))

    @rpc(Role.QUERY)
    async def CancelQuestions(
        self, request: pb.CancelQuestionsRequest, call: Call
    ) -> pb.CancelQuestionsResponse:
        key = await self.oracle.key(call.caller, request.run, request.principal)
        before, after = await self.oracle.cancel(call.caller, key, abandon=request.abandon)
        charged, pending = after.queries - before.queries, after.held_queries
        withdrawn = max(0, before.held_queries - charged - pending)
        return pb.CancelQuestionsResponse(withdrawn=withdrawn, charged=charged, pending=pending)

    @rpc(Role.ADMIN)
    async def CorrectAnswer(
        self, request: pb.CorrectAnswerRequest, call: Call
    ) -> pb.CorrectAnswerResponse:
        await self.oracle.correct(
            call.caller.principal, request.source, *_messages.correction(request)
        )
        return pb.CorrectAnswerResponse()

    @rpc(Role.QUERY)
    async def StartRecovery(
        self, requests: AsyncIterator[pb.StartRecoveryRequest], call: Call
    ) -> pb.StartRecoveryResponse:
        first = await anext(aiter(requests), pb.StartRecoveryRequest())
        inputs, seed = _messages.pinned(first)
        key, source = await self.oracle.usable(call.caller, first.run)
        ids = _messages.more_ids([], first, source)
        async for request in requests:
            _messages.more_ids(ids, request, source)
        return pb.StartRecoveryResponse(
            seed=await self.oracle.start_recovery(key, inputs, seed, ids)
        )

    @rpc(Role.QUERY)
    async def StreamRounds(self, request: pb.StreamRoundsRequest, call: Call) -> None:
        key = await self.oracle.key(call.caller, request.run)
        for (number, room, _), request_id, questions in await self.oracle.ledger.rounds(key):
            batch = pb.QueryRequest(request_id=request_id, run=request.run, round=number, room=room)
            wire.encode_questions(questions, into=batch)
            await call.context.write(pb.StreamRoundsResponse(batch=batch))

    @rpc(Role.QUERY)
    async def FinishRecovery(
        self, request: pb.FinishRecoveryRequest, call: Call
    ) -> pb.FinishRecoveryResponse:
        key, seed = await self.oracle.key(call.caller, request.run), wire.optional(request, "seed")
        await self.oracle.ledger.finish_recovery(key, seed, _messages.result(request))
        return pb.FinishRecoveryResponse()


def _facts(request: pb.QueryRequest, call: Call) -> dict[str, Any]:
    return {
        "request_id": request.request_id[:128] or "none",
        "principal": call.caller.principal,
        "run": request.run[:128],
        "questions": len(request.questions),
    }
