"""The SDK for asyncio. Each method is the twin of one in `_sync`, and documented there."""

from collections.abc import AsyncIterator, Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from oraclust.audit import Checkpoint, Delivered, Entry, Verified
from oraclust.recovery import (
    ArmOptions,
    ArmResult,
    Assumption,
    Known,
    Label,
    OnProgress,
    Options,
    PointsLike,
    Result,
)
from oraclust.wire import Money

from . import _administering, _auditing, _jobs
from ._administering import Erasure, Token
from ._clustering import cluster_arms
from ._connection import Connection
from ._core import About, Core, encode_limits
from ._ids import Id
from ._jobs import JobResult, JobStatus
from ._recovery import recover
from ._target import Target, Tls
from ._transport import Awaiting
from ._values import Budget, Cancellation, Points, RunUsage, SourceInfo


def connect_async(
    address: str,
    *,
    token: str | None = None,
    tls: bool | Tls | None = None,
    retry_for: float = 60.0,
) -> "AsyncClient":
    """Like `connect`, for `async with`. Call it inside the event loop that will use it."""
    return AsyncClient(Target(address, token, tls), retry_for)


class AsyncClient:
    """The twin of `Client`. Tasks may share it."""

    def __init__(self, target: Target, retry_for: float) -> None:
        self._transport = Awaiting(target)
        self._core = Core(Connection(target.address, self._transport, retry_for))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._transport.close()

    async def open_run(
        self,
        name: str,
        *,
        source: str,
        max_queries: int | None = None,
        max_cost: Money | None = None,
    ) -> "AsyncRun":
        await self._core.open_run(name, source, max_queries, max_cost)
        return AsyncRun(self._core, name)

    async def usage(self, run: str, *, principal: str = "") -> RunUsage:
        return await self._core.usage(run, principal)

    async def runs(self, *, principal: str = "") -> list[RunUsage]:
        return await self._core.runs(principal)

    async def sources(self) -> list[SourceInfo]:
        return await self._core.sources()

    async def source(self, name: str) -> SourceInfo:
        return await self._core.source(name)

    async def points(self, source: str) -> Points:
        return await self._core.points(source)

    async def arms(self, source: str) -> list[str]:
        return await self._core.arms(source)

    async def cancel(self, run: str, *, abandon: bool = False, principal: str = "") -> Cancellation:
        return await self._core.cancel(run, abandon, principal)

    async def correct(
        self, source: str, about: About, answer: Label | None, *, reason: str = ""
    ) -> None:
        await self._core.correct(source, about, answer, reason)

    async def withdraw(self, source: str, about: About, *, reason: str = "") -> None:
        await self._core.withdraw(source, about, reason)

    def entries(
        self, *, last: int | None = None, follow: bool = False, **filters: object
    ) -> AsyncIterator[Entry]:
        return _auditing.entries(self._core, last, follow, filters)

    async def checkpoint(self) -> Checkpoint:
        return await _auditing.checkpoint(self._core)

    async def verify(
        self, checkpoint: Checkpoint | None = None, labels: Delivered | None = None
    ) -> Verified:
        return await _auditing.verify(self._core, checkpoint, labels)

    async def create_token(self, principal: str, roles: Iterable[str]) -> Token:
        return await _administering.create_token(self._core, principal, roles)

    async def tokens(self) -> list[Token]:
        return await _administering.tokens(self._core)

    async def revoke_token(self, id: str) -> Token:
        return await _administering.revoke_token(self._core, id)

    async def set_limits(
        self,
        *,
        run: str = "",
        principal: str = "",
        source: str = "",
        max_queries: int | None = None,
        max_cost: Money | None = None,
        replace: bool = False,
    ) -> None:
        limits = encode_limits(max_queries, max_cost)
        await _administering.set_limits(self._core, run, principal, source, limits, replace)

    async def budgets(self) -> list[Budget]:
        return await _administering.budgets(self._core)

    async def erase(self, item: Id, *, source: str = "") -> Erasure:
        return await _administering.erase(self._core, item, source)


class AsyncRun:
    """The twin of `Run`. A recovery's arithmetic runs in a thread, off the event loop."""

    def __init__(self, core: Core, name: str) -> None:
        self._core = core
        self.name = name

    async def recover(
        self,
        X: PointsLike | None = None,
        *,
        ids: Iterable[Id] | None = None,
        assume: Assumption | None = None,
        model: Any = None,
        max_error: float | None = 0.01,
        confidence: float = 0.95,
        known: Known | None = None,
        batch_size: int | None = None,
        target_rounds: int | None = None,
        seed: int | None = None,
        on_progress: OnProgress | None = None,
    ) -> Result:
        options = Options(assume, model, max_error, confidence, batch_size, target_rounds)
        return await recover(self._core, self.name, X, ids, options, known, seed, on_progress)

    async def cluster_arms(
        self,
        k: int,
        sigma: float,
        *,
        ids: Iterable[Id] | None = None,
        min_gap: float | None = None,
        min_group: int | None = None,
        confidence: float = 0.95,
        method: str = "adaptive",
        seed: int | None = None,
        on_progress: OnProgress | None = None,
    ) -> ArmResult:
        options = ArmOptions(k, sigma, confidence, method, min_gap, min_group)
        return await cluster_arms(self._core, self.name, ids, options, seed, on_progress)

    async def labels(self, ids: Iterable[Id]) -> list[Label | None]:
        return await self._core.labels(self.name, ids)

    async def same_cluster(self, pairs: Iterable[Sequence[Id]]) -> list[bool | None]:
        return await self._core.same_cluster(self.name, pairs)

    async def pull(self, arms: Iterable[Id], counts: Iterable[int]) -> NDArray[np.float64]:
        return await self._core.pull(self.name, arms, counts)

    async def usage(self) -> RunUsage:
        return await self._core.usage(self.name)

    async def submit(self, *, seed: int | None = None, **options: Any) -> "AsyncJob":
        await _jobs.submit(self._core, self.name, options, seed)
        return self.job()

    def job(self) -> "AsyncJob":
        return AsyncJob(self._core, self.name)


class AsyncJob:
    """The twin of `Job`."""

    def __init__(self, core: Core, run: str) -> None:
        self._core = core
        self.run = run

    async def status(self) -> JobStatus:
        return await _jobs.status(self._core, self.run)

    def watch(self) -> AsyncIterator[JobStatus]:
        return _jobs.watch(self._core, self.run)

    async def cancel(self) -> JobStatus:
        return await _jobs.cancel(self._core, self.run)

    async def result(self) -> JobResult:
        return await _jobs.result(self._core, self.run)
