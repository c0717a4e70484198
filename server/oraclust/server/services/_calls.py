"""What every call shares: who is calling, how it is logged, how errors leave, and paging."""

import secrets
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeAlias, TypeVar

import grpc
from google.protobuf.message import DecodeError
from structlog.typing import FilteringBoundLogger

from oraclust.errors import InvalidInput, OraclustError, Unavailable
from oraclust.wire import MAX_PAGE, encode_status

from .._access import Access, Caller, Role
from .._metrics import Metrics
from .._oracle import Oracle

T = TypeVar("T")
Context: TypeAlias = "grpc.aio.ServicerContext[Any, Any]"

_MOST_CALLS = 1000  # of one principal, at once


@dataclass(frozen=True)
class Service:
    """What the services of one server have in common."""

    oracle: Oracle
    access: Access
    metrics: Metrics
    log: FilteringBoundLogger
    calls: Counter[str] = field(default_factory=Counter)
    """Open ones, by principal."""

    def record(self, method: str, began: float, error: Exception | None, **facts: Any) -> Any:
        """Log and count a call or a batch. Return its error as the caller may see it."""
        if isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, DecodeError):
            error = InvalidInput("a message of the stream is malformed")
        if isinstance(error, grpc.aio.BaseError):  # a read or a write as the server stops
            error = Unavailable("the call was cut off")
        if error and not isinstance(error, OraclustError):
            self.log.error("internal error", exc_info=error, method=method, **facts)
            error = OraclustError(f"the server failed with {type(error).__name__}: see its log")
        self.metrics.count_request(
            method, type(error).__name__ if error else "OK", time.monotonic() - began
        )
        if error:
            self.log.info("failed", method=method, reason=str(error)[:1000], **facts)
        else:
            self.log.info("served", method=method, **facts)
        return error


@dataclass(frozen=True)
class Call:
    """One call, whose `caller` has passed its method's check."""

    caller: Caller
    context: Context
    current_caller: Callable[[], Awaitable[Caller]]
    """Makes that check again, as a long call must."""


Method: TypeAlias = Callable[[Any, Any, Call], Awaitable[T]]


def rpc(role: Role, *or_else: Role) -> Callable[[Method[T]], Callable[..., Awaitable[T]]]:
    """Admit to a service's method only callers with a role, and end it with the right status."""

    def guard(method: Method[T]) -> Callable[..., Awaitable[T]]:
        @wraps(method)
        async def serve(service: Service, request: Any, context: Context) -> T:
            began, headers = time.monotonic(), dict[str, Any](context.invocation_metadata() or ())
            facts = {"request_id": headers.get("x-request-id", "")[:128] or secrets.token_hex(8)}
            scheme, _, secret = headers.get("authorization", "").partition(" ")

            async def identify() -> Caller:
                caller = await service.access.identify(secret if scheme.lower() == "bearer" else "")
                facts["principal"] = caller.principal
                if not any(map(caller.has, or_else)):
                    caller.require(role)
                return caller

            try:
                response = await _counted(
                    service, method, request, Call(await identify(), context, identify)
                )
            except Exception as error:
                await context.abort(
                    *encode_status(service.record(method.__name__, began, error, **facts))
                )
            service.record(method.__name__, began, None, **facts)
            return response

        return serve

    return guard


async def _counted(service: Service, method: Method[T], request: Any, call: Call) -> T:
    if service.calls[principal := call.caller.principal] >= _MOST_CALLS:
        raise Unavailable(f"{principal!r} has {_MOST_CALLS:,} calls open, which is the limit")
    service.calls[principal] += 1
    try:
        return await method(service, request, call)
    finally:
        service.calls[principal] -= 1


def page_size(requested: int) -> int:
    """Return the size of the page to send."""
    return min(requested or MAX_PAGE, MAX_PAGE)


def page_of(things: Iterable[T], key: Callable[[T], str], request: Any) -> tuple[list[T], str]:
    """Return the page of a short list that `request` asks for, and the next one's token."""
    rest = sorted((thing for thing in things if key(thing) > request.page_token), key=key)
    page = rest[: page_size(request.page_size)]
    return page, key(page[-1]) if len(page) < len(rest) else ""


def page_number(token: str) -> int:
    """Return a page token that is a number. The first page has none."""
    if token and not (token.isascii() and token.isdecimal() and len(token) < 19):
        raise InvalidInput(f"{token!r:.80} is not a page token")
    return int(token or 0)
