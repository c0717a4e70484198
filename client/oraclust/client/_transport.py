"""The two ways to wait for gRPC. All else in the SDK is written once, as coroutines over these.

`Blocking` never suspends, so `finish` can run such a coroutine to its end with no event loop.
"""

import asyncio
import time
from collections.abc import Callable, Coroutine
from queue import SimpleQueue
from typing import Any, Protocol, TypeVar

import grpc

from oraclust.errors import Unavailable
from oraclust.v1 import audit_pb2_grpc, oracle_pb2_grpc
from oraclust.v1 import oracle_pb2 as pb
from oraclust.wire import KEEPALIVE_MS, is_loopback

T = TypeVar("T")

_DEADLINE_SECONDS = 300  # of every call but Query, whose answers may take days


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

    def __init__(self, address: str) -> None:
        self.channel = grpc.insecure_channel(address, _options(address))
        self._methods = _methods(self.channel)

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

    def __init__(self, address: str) -> None:
        self.channel = grpc.aio.insecure_channel(address, _options(address))
        self._methods = _methods(self.channel)

    async def call(self, method: str, request: Any) -> Any:
        return await self._methods[method](request, timeout=_DEADLINE_SECONDS)

    async def collect(self, method: str, request: Any) -> list[Any]:
        return [r async for r in self._methods[method](request, timeout=_DEADLINE_SECONDS)]

    async def open_stream(self) -> Stream:
        return _AwaitingStream(self._methods["Query"]())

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
        except (asyncio.InvalidStateError, grpc.RpcError):
            raise Unavailable("the stream has ended") from None

    async def receive(self) -> pb.QueryResponse:
        return _response(await self._call.read())

    def close(self) -> None:
        self._call.cancel()


def _response(message: object) -> pb.QueryResponse:
    if not isinstance(message, pb.QueryResponse):
        raise Unavailable("the stream has ended")
    return message


def _methods(channel: Any) -> dict[str, Any]:
    oracle = oracle_pb2_grpc.OracleServiceStub(channel)
    return vars(oracle) | vars(audit_pb2_grpc.AuditServiceStub(channel))


def _options(address: str) -> list[tuple[str, int]]:
    return [
        ("grpc.enable_http_proxy", not is_loopback(address.rpartition(":")[0])),
        ("grpc.keepalive_time_ms", KEEPALIVE_MS),
        ("grpc.http2.max_pings_without_data", 0),
        ("grpc.initial_reconnect_backoff_ms", 100),
        ("grpc.max_reconnect_backoff_ms", 1000),
        ("grpc.use_local_subchannel_pool", 1),  # or a new client inherits an old one's backoff
    ]
