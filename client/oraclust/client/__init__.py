"""The SDK: recoveries and questions through an oracle server. Start with `connect`."""

from ._administering import Erasure, Token
from ._async import AsyncClient, AsyncJob, AsyncRun, connect_async
from ._jobs import Claim, JobResult, JobStatus
from ._sync import Client, Job, Run, connect
from ._target import Tls
from ._values import Budget, Cancellation, Points, RunUsage, SourceInfo, Spending

__all__ = [
    "AsyncClient",
    "AsyncJob",
    "AsyncRun",
    "Budget",
    "Cancellation",
    "Claim",
    "Client",
    "Erasure",
    "Job",
    "JobResult",
    "JobStatus",
    "Points",
    "Run",
    "RunUsage",
    "SourceInfo",
    "Spending",
    "Tls",
    "Token",
    "connect",
    "connect_async",
]
