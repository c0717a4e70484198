"""The SDK for asyncio. Each method is the twin of one in `_sync`, and documented there."""

from collections.abc import AsyncIterator, Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oraclust.audit import Entry
from oraclust.recovery import (
    ArmOptions,
    ArmResult,
    Assumption,
    Known,
    Label,
    OnProgress,
    Options,
    Result,
)
from oraclust.wire import Money

from ._clustering import cluster_arms
from ._connection import Connection
from ._core import About, Core
from ._ids import Id
from ._recovery import recover
from ._transport import Awaiting
from ._values import Cancellation, Points, RunUsage, SourceInfo


def connect_async(address: str, *, retry_for: float = 60.0) -> "AsyncClient":
    """Like `connect`, for `async with`. Call it inside the event loop that will use it."""
    return AsyncClient(address, retry_for)


class AsyncClient:
    """The twin of `Client`. Tasks may share it."""

    def __init__(self, address: str, retry_for: float) -> None:
        self._transport = Awaiting(address)
        self._core = Core(Connection(address, self._transport, retry_for))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        self._core.connection.close_streams()
        await self._transport.channel.close()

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

    async def usage(self, run: str) -> RunUsage:
        return await self._core.usage(run)

    async def runs(self) -> list[RunUsage]:
        return await self._core.runs()

    async def sources(self) -> list[SourceInfo]:
        return await self._core.sources()

    async def source(self, name: str) -> SourceInfo:
        return await self._core.source(name)

    async def points(self, source: str) -> Points:
        return await self._core.points(source)

    async def arms(self, source: str) -> list[str]:
        return await self._core.arms(source)

    async def cancel(self, run: str, *, abandon: bool = False) -> Cancellation:
        return await self._core.cancel(run, abandon)

    async def correct(
        self, source: str, about: About, answer: Label | None, *, reason: str = ""
    ) -> None:
        await self._core.correct(source, about, answer, reason)

    async def withdraw(self, source: str, about: About, *, reason: str = "") -> None:
        await self._core.withdraw(source, about, reason)

    def entries(self, *, run: str | None = None, last: int | None = None) -> AsyncIterator[Entry]:
        return self._core.entries(run, last)


class AsyncRun:
    """The twin of `Run`. A recovery's arithmetic runs in a thread, off the event loop."""

    def __init__(self, core: Core, name: str) -> None:
        self._core = core
        self.name = name

    async def recover(
        self,
        X: ArrayLike | Sequence[object] | None = None,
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
