"""Puts the server together, and takes it apart in order."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from tempfile import TemporaryDirectory
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from structlog.typing import FilteringBoundLogger

from oraclust.errors import InvalidInput, Unavailable
from oraclust.wire import KEEPALIVE_MS

from ._access import OWNER, Access
from ._config import Address, Config
from ._hosting import Host
from ._metrics import Metrics
from ._oracle import Oracle
from .buying import Buyer
from .ledger import Ledger
from .services import add_services

_MAX_CALLS = 4000
_LAST_REPLIES_SECONDS = 0.5
_OPTIONS = [
    ("grpc.so_reuseport", 0),  # or a second server would share the port without a word
    ("grpc.keepalive_time_ms", KEEPALIVE_MS),
    ("grpc.http2.min_ping_interval_without_data_ms", KEEPALIVE_MS // 2),
    ("grpc.http2.max_pings_without_data", 0),
]


@dataclass(frozen=True)
class BackgroundServer:
    """A running server."""

    address: str
    token: str = field(repr=False)
    """For the program that started it: the role admin, as the principal "local"."""


@asynccontextmanager
async def running(config: Config, log: FilteringBoundLogger) -> AsyncIterator[BackgroundServer]:
    """Serve, in an event loop that has no other work.

    On leaving: report not serving, put the jobs back, finish the purchases under way, end the
    calls, close the ledger.
    """
    async with AsyncExitStack() as stack:
        metrics, enter = Metrics(), stack.enter_async_context
        ledger = await enter(
            Ledger.open(config.ledger, config.currency, on_commit=metrics.count_entries)
        )
        access = await _access(config, ledger)
        for source in config.sources.values():
            stack.push_async_callback(source.close)
        oracle = Oracle(ledger, config.sources, buyer := Buyer(ledger, config.sources, log))

        status = health.aio.HealthServicer()
        server = _server(status)
        services = add_services(server, oracle, access, metrics, log)
        reflection.enable_server_reflection(
            [*services, health.SERVICE_NAME, reflection.SERVICE_NAME], server
        )
        for service in services:
            await status.set(service, health_pb2.HealthCheckResponse.SERVING)
        addresses = {"address": _bind(server, config.listen, config.tls)}
        if config.max_jobs:
            private = f"unix:{stack.enter_context(TemporaryDirectory(prefix='oraclust-'))}/socket"
            server.add_insecure_port(private)
        await enter(_started(server))
        if config.health_listen:
            addresses["health"] = _bind(probed := _server(status), config.health_listen)
            await enter(_started(probed))
        if config.metrics_listen:
            addresses["metrics"] = stack.enter_context(
                metrics.published(*config.metrics_listen, ledger)
            )

        await enter(buyer.open())
        if config.max_jobs:
            await enter(Host(oracle, access, private, metrics, log).open(config.max_jobs))
        stack.push_async_callback(status.enter_graceful_shutdown)
        log.info("serving", **addresses, sources=list(config.sources))
        yield BackgroundServer(addresses["address"], stack.enter_context(access.lending(OWNER)))
    # gRPC may still be ending a call, and would print a traceback if the loop closed on it.
    if stragglers := asyncio.all_tasks() - {asyncio.current_task()}:
        await asyncio.wait(stragglers, timeout=_LAST_REPLIES_SECONDS)
    log.info("stopped")


async def _access(config: Config, ledger: Ledger) -> Access:
    access = Access(ledger, required=config.exposed)
    if config.admin_token:
        await access.install(config.admin_token.get_secret_value())
    if config.exposed and all(token.revoke_time for token in await access.tokens()):
        raise InvalidInput(
            "a server that others can reach needs a token, and the ledger has no valid one. Set "
            "ORACLUST_ADMIN_TOKEN to a new secret, or run `oraclust token create`."
        )
    return access


def _server(status: Any) -> grpc.aio.Server:
    server = grpc.aio.server(options=_OPTIONS, maximum_concurrent_rpcs=_MAX_CALLS)
    health_pb2_grpc.add_HealthServicer_to_server(status, server)
    return server


@asynccontextmanager
async def _started(server: grpc.aio.Server) -> AsyncIterator[None]:
    await server.start()
    try:
        yield
    finally:
        await server.stop(_LAST_REPLIES_SECONDS)


def _bind(server: grpc.aio.Server, at: Address, tls: grpc.ServerCredentials | None = None) -> str:
    address = f"{at.host}:{at.port}"
    try:
        port = server.add_secure_port(address, tls) if tls else server.add_insecure_port(address)
    except RuntimeError:
        raise Unavailable(
            f"cannot listen on {address}: the port is busy or not allowed. "
            "Stop what uses it, or configure another; port 0 picks a free one."
        ) from None
    return f"{at.host}:{port}"
