"""The two ways to wait for gRPC. All else in the SDK is written once, as coroutines over these.

`Blocking` never suspends, so `finish` can run such a coroutine to its end with no event loop.
"""

import asyncio
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any, Protocol, TypeVar

import grpc

from oraclust.errors import Unavailable
from oraclust.v1 import admin_pb2_grpc, audit_pb2_grpc, job_pb2_grpc, oracle_pb2_grpc
from oraclust.v1 import oracle_pb2 as pb

from ._target import Target

T = TypeVar("T")

_DEADLINE_SECONDS = 900  # of every call but Query, whose answers may take days
_PARTING_SECONDS = 0.5
_STUBS: list[Any] = [
    oracle_pb2_grpc.OracleServiceStub,
    job_pb2_grpc.JobServiceStub,
    audit_pb2_grpc.AuditServiceStub,
    admin_pb2_grpc.AdminServiceStub,
]


class Transport(Protocol):
    """A channel to one server. A failed call raises `grpc.RpcError`."""

    async def call(self, method: str, request: Any) -> Any:
        """Return a call's one response."""

    async def collect(self, method: str, request: Any) -> list[Any]:
        """Return all of a call's responses."""

    async def open_stream(self) -> "Stream":
        """Return a new Query stream."""

    async def sleep(self, seconds: float) -> None:
        """Wait."""

    async def compute(self, function: Callable[..., T], *arguments: Any) -> T:
        """Call a slow function without holding up an event loop."""


class Stream(Protocol):
    """One Query call."""

    async def send(self, request: pb.QueryRequest) -> None:
        """Send a batch."""

    async def receive(self) -> pb.QueryResponse:
        """Return the next response."""

    def close(self) -> None:
        """End the call."""


def finish(coroutine: Coroutine[Any, Any, T]) -> T:
    """Return the result of a coroutine that awaits only a `Blocking` transport."""
    try:
        coroutine.send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    raise AssertionError("a blocking call suspended")


class Blocking:
    """The transport of the sync client."""

    def __init__(self, target: Target) -> None:
        self.channel = target.channel(grpc)
        self._methods = _methods(self.channel, target)

    async def call(self, method: str, request: Any) -> Any:
        return self._methods[method](request, timeout=_DEADLINE_SECONDS)

    async def collect(self, method: str, request: Any) -> list[Any]:
        return list(await self.call(method, request))

    async def open_stream(self) -> Stream:
        return _BlockingStream(self._methods["Query"])

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)  # noqa: ASYNC251

    async def compute(self, function: Callable[..., T], *arguments: Any) -> T:
        return function(*arguments)


class _BlockingStream:
    def __init__(self, query: Callable[..., Any]) -> None:
        self._requests: SimpleQueue[pb.QueryRequest | None] = SimpleQueue()
        self._call = query(iter(self._requests.get, None))

    async def send(self, request: pb.QueryRequest) -> None:
        self._requests.put(request)

    async def receive(self) -> pb.QueryResponse:
        return _response(next(self._call, None))

    def close(self) -> None:
        self._requests.put(None)
        self._call.cancel()


class Awaiting:
    """The transport of the async client."""

    def __init__(self, target: Target) -> None:
        self.channel = target.channel(grpc.aio)
        self._streams: set[Any] = set()
        self._methods = _methods(self.channel, target)

    async def call(self, method: str, request: Any) -> Any:
        return await self._methods[method](request, timeout=_DEADLINE_SECONDS)

    async def collect(self, method: str, request: Any) -> list[Any]:
        return [r async for r in self._methods[method](request, timeout=_DEADLINE_SECONDS)]

    async def open_stream(self) -> Stream:
        self._streams.add(call := self._methods["Query"]())
        call.add_done_callback(self._streams.discard)
        return _AwaitingStream(call)

    async def close(self) -> None:
        """End the channel. If its streams were just cut, gRPC would call a loop that has closed."""

        async def end(call: Any) -> None:
            await call.done_writing()
            await call.code()

        with suppress(TimeoutError):
            async with asyncio.timeout(_PARTING_SECONDS):
                await asyncio.gather(*map(end, list(self._streams)), return_exceptions=True)
        await self.channel.close()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def compute(self, function: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.to_thread(function, *arguments)


class _AwaitingStream:
    def __init__(self, call: Any) -> None:
        self._call = call

    async def send(self, request: pb.QueryRequest) -> None:
        try:
            await self._call.write(request)
        except asyncio.InvalidStateError:
            pass  # the call has ended, and `receive` will say why
        except grpc.RpcError as error:
            if error.code() != grpc.StatusCode.INTERNAL:
                raise
            raise Unavailable("the stream has ended") from None  # a write to a dead connection

    async def receive(self) -> pb.QueryResponse:
        return _response(await self._call.read())

    def close(self) -> None:
        self._call.cancel()


def _response(message: object) -> pb.QueryResponse:
    if not isinstance(message, pb.QueryResponse):
        raise Unavailable("the stream has ended")
    return message


def _methods(channel: Any, target: Target) -> dict[str, Any]:
    return {
        name: partial(method, metadata=target.metadata)
        for stub in _STUBS
        for name, method in vars(stub(channel)).items()
    }
