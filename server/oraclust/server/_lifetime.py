"""Puts the server together, and takes it apart in order."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from structlog.typing import FilteringBoundLogger

from oraclust.errors import Unavailable
from oraclust.v1 import audit_pb2_grpc, oracle_pb2_grpc
from oraclust.wire import KEEPALIVE_MS

from ._config import Config
from ._oracle import Oracle
from .buying import Buyer
from .ledger import Ledger
from .services import AuditService, OracleService

_SERVICES = ["oraclust.v1.OracleService", "oraclust.v1.AuditService"]
_MAX_CALLS = 1000
_LAST_REPLIES_SECONDS = 0.5
_OPTIONS = [
    ("grpc.so_reuseport", 0),  # or a second server would share the port without a word
    ("grpc.keepalive_time_ms", KEEPALIVE_MS),
    ("grpc.http2.min_ping_interval_without_data_ms", KEEPALIVE_MS // 2),
    ("grpc.http2.max_pings_without_data", 0),
]


@asynccontextmanager
async def running(config: Config, log: FilteringBoundLogger) -> AsyncIterator[str]:
    """Serve, and yield the address.

    On leaving: report not serving, finish the purchases under way, end the calls, close the ledger.
    """
    async with AsyncExitStack() as stack:
        ledger = await stack.enter_async_context(Ledger.open(config.ledger, config.currency))
        for source in config.sources.values():
            stack.push_async_callback(source.close)
        buyer = Buyer(ledger, config.sources, log)
        server = grpc.aio.server(options=_OPTIONS, maximum_concurrent_rpcs=_MAX_CALLS)
        address = _bind(server, config)

        oracle: Any = OracleService(Oracle(ledger, config.sources, buyer), log)
        audit: Any = AuditService(ledger, log)
        status = health.aio.HealthServicer()
        oracle_pb2_grpc.add_OracleServiceServicer_to_server(oracle, server)
        audit_pb2_grpc.add_AuditServiceServicer_to_server(audit, server)
        health_pb2_grpc.add_HealthServicer_to_server(status, server)
        reflection.enable_server_reflection(
            [*_SERVICES, health.SERVICE_NAME, reflection.SERVICE_NAME], server
        )
        for service in _SERVICES:
            await status.set(service, health_pb2.HealthCheckResponse.SERVING)

        await server.start()
        stack.push_async_callback(server.stop, _LAST_REPLIES_SECONDS)
        await stack.enter_async_context(buyer.open())
        stack.push_async_callback(status.enter_graceful_shutdown)
        log.info("serving", address=address, sources=list(config.sources))
        yield address
    log.info("stopped")


def _bind(server: grpc.aio.Server, config: Config) -> str:
    address = f"{config.host}:{config.port}"
    try:
        return f"{config.host}:{server.add_insecure_port(address)}"
    except RuntimeError:
        raise Unavailable(
            f"cannot listen on {address}: the port is busy or not allowed. "
            "Stop what uses it, or set `listen` to another; port 0 picks a free one."
        ) from None
