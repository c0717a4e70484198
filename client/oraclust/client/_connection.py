"""Calls that outlast a lost connection. The protocol makes each of them safe to repeat."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any, TypeVar

import grpc

from oraclust.errors import Unavailable
from oraclust.v1 import oracle_pb2 as pb
from oraclust.wire import Reply, decode_replies, decode_status

from ._transport import Stream, Transport

T = TypeVar("T")

_FIRST_CONTACT_SECONDS = 2.0  # a server that was never there is more likely a wrong address
_FIRST_PAUSE_SECONDS = 0.02
_LONGEST_PAUSE_SECONDS = 1.0
_IDLE_STREAMS = 32


class Connection:
    """Repeats a call for up to `retry_for` seconds while the server is unavailable."""

    def __init__(self, address: str, transport: Transport, retry_for: float) -> None:
        self.compute, self.sleep = transport.compute, transport.sleep
        self._address = address
        self._transport = transport
        self._retry_for = retry_for
        self._patience = min(retry_for, _FIRST_CONTACT_SECONDS)
        self._reports = 0  # of pending questions
        self._idle: list[Stream] = []  # each caller borrows a stream, so threads may share a client

    async def call(self, method: str, request: object) -> Any:
        """Return a call's one response."""
        return await self._persist(lambda: self._transport.call(method, request))

    async def upload(self, method: str, requests: Sequence[object]) -> Any:
        """Send several requests, and return the one response."""
        return await self._persist(lambda: self._transport.call(method, iter(requests)))

    async def collect(self, method: str, request: object) -> list[Any]:
        """Return all of a call's responses."""
        return await self._persist(lambda: self._transport.collect(method, request))

    async def pages(self, method: str, request: Any) -> AsyncIterator[Any]:
        """Yield each page of a list."""
        while True:
            yield (page := await self.call(method, request))
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    async def query(self, request: pb.QueryRequest) -> list[Reply]:
        """Return the replies to a batch, however long the source takes."""
        return await self._persist(lambda: self._exchange(request))

    def close_streams(self) -> None:
        """End the streams that are not in use."""
        while stream := self._idle_stream():
            stream.close()

    async def _exchange(self, request: pb.QueryRequest) -> list[Reply]:
        stream = self._idle_stream() or await self._transport.open_stream()
        try:
            await stream.send(request)
            while (replies := decode_replies(await stream.receive())) is None:
                self._reports += 1
        except BaseException:
            stream.close()  # a response may yet come, and must not reach the next borrower
            raise
        if len(self._idle) < _IDLE_STREAMS:
            self._idle.append(stream)
        else:
            stream.close()
        return replies

    def _idle_stream(self) -> Stream | None:
        try:
            return self._idle.pop()
        except IndexError:
            return None

    async def _persist(self, attempt: Callable[[], Awaitable[T]]) -> T:
        pause, patience = _FIRST_PAUSE_SECONDS, self._patience
        while True:
            reports = self._reports
            try:
                result = await attempt()
            except (grpc.RpcError, Unavailable) as failure:
                error = failure if isinstance(failure, Unavailable) else decode_status(failure)
            else:
                self._patience = self._retry_for
                return result
            if not isinstance(error, Unavailable):
                raise error
            if self._reports > reports:  # the server was back: a wait of days may see many outages
                pause, patience = _FIRST_PAUSE_SECONDS, self._retry_for
            if patience <= 0:
                raise Unavailable(
                    f"the server at {self._address} is unavailable. Check the address, whether it "
                    "uses TLS with a private authority (ORACLUST_CA), and that `oraclust serve` "
                    f"is running. The last error was: {error}"
                )
            self.close_streams()  # they died with the connection
            await self._transport.sleep(pause)
            pause, patience = min(2 * pause, _LONGEST_PAUSE_SECONDS), patience - pause
