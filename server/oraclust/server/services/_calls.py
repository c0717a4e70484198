"""What every call shares: who is calling, how errors leave, and how lists are paged."""

from collections.abc import Awaitable, Callable
from functools import wraps
from typing import Any, TypeAlias, TypeVar

import grpc
from structlog.typing import FilteringBoundLogger

from oraclust.errors import OraclustError
from oraclust.wire import MAX_PAGE, encode_status

Context: TypeAlias = "grpc.aio.ServicerContext[Any, Any]"
Response = TypeVar("Response")
Method: TypeAlias = Callable[[Any, Any, Context], Awaitable[Response]]

PRINCIPAL = "local"
"""The server listens only on loopback, so all callers are one principal."""


def rpc(method: Method[Response]) -> Method[Response]:
    """Make a service's method end with the status for whatever it raises."""

    @wraps(method)
    async def reporting(service: Any, request: Any, context: Context) -> Response:
        try:
            return await method(service, request, context)
        except Exception as error:
            await context.abort(*encode_status(for_caller(error, service.log)))

    return reporting


def for_caller(error: Exception, log: FilteringBoundLogger) -> OraclustError:
    """Return `error` if it was raised on purpose. Otherwise log it, and keep its text here."""
    if isinstance(error, OraclustError):
        return error
    log.error("internal error", exc_info=error)
    return OraclustError(f"the server failed with {type(error).__name__}: its log has the details")


def page_size(requested: int) -> int:
    """Return the size of the page to send."""
    return min(requested or MAX_PAGE, MAX_PAGE)
