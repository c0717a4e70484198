"""The SDK: recoveries and questions through an oracle server. Start with `connect`."""

from ._async import AsyncClient, AsyncRun, connect_async
from ._sync import Client, Run, connect
from ._values import Cancellation, Points, RunUsage, SourceInfo

__all__ = [
    "AsyncClient",
    "AsyncRun",
    "Cancellation",
    "Client",
    "Points",
    "Run",
    "RunUsage",
    "SourceInfo",
    "connect",
    "connect_async",
]
