"""The SDK for code that blocks."""

from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from typing import Any, Self, TypeVar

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
from ._transport import Blocking, finish
from ._values import Budget, Cancellation, Points, RunUsage, SourceInfo

T = TypeVar("T")


def _stepped(values: AsyncIterator[T]) -> Iterator[T]:
    async def following() -> T | None:
        return await anext(values, None)

    while (value := finish(following())) is not None:
        yield value


def connect(
    address: str,
    *,
    token: str | None = None,
    tls: bool | Tls | None = None,
    retry_for: float = 60.0,
) -> "Client":
    """Return a client of the server at `address`, such as "localhost:50051".

    Use it in a `with` statement, or call `close`. Threads may share it.

    Args:
        address: The server's host and port. It is first contacted by the first call.
        token: The secret that `oraclust token create` printed.
        tls: `True`, `False`, or certificates of your own. By default TLS is used unless the address
            is this machine's loopback.
        retry_for: Seconds for which a call reconnects and resends before it raises `Unavailable`.
            Until the server has answered once, that is at most 2.
    """
    return Client(Target(address, token, tls), retry_for)


class Client:
    """A connection to an oracle server. See `connect`."""

    def __init__(self, target: Target, retry_for: float) -> None:
        self._transport = Blocking(target)
        self._core = Core(Connection(target.address, self._transport, retry_for))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the connection. Purchases under way are completed by the server."""
        self._core.connection.close_streams()
        self._transport.channel.close()

    def open_run(
        self,
        name: str,
        *,
        source: str,
        max_queries: int | None = None,
        max_cost: Money | None = None,
    ) -> "Run":
        """Create the run `name` on `source`, or resume it.

        A limit that is given replaces the run's, and one that is not stays as it was. A run on a
        source with a price must have a limit.
        """
        finish(self._core.open_run(name, source, max_queries, max_cost))
        return Run(self._core, name)

    def usage(self, run: str, *, principal: str = "") -> RunUsage:
        """Return what a run has spent, and what is left."""
        return finish(self._core.usage(run, principal))

    def runs(self, *, principal: str = "") -> list[RunUsage]:
        """Return the usage of your runs, by name. An auditor may name a `principal`, or "*"."""
        return finish(self._core.runs(principal))

    def sources(self) -> list[SourceInfo]:
        """Return the server's sources, by name."""
        return finish(self._core.sources())

    def source(self, name: str) -> SourceInfo:
        """Return one source, or raise `NotFound`."""
        return finish(self._core.source(name))

    def points(self, source: str) -> Points:
        """Return a source's ids and features, in the order in which `Run.recover` labels them."""
        return finish(self._core.points(source))

    def arms(self, source: str) -> list[str]:
        """Return the ids of a source's arms, in the order of `Run.cluster_arms`'s labels."""
        return finish(self._core.arms(source))

    def cancel(self, run: str, *, abandon: bool = False, principal: str = "") -> Cancellation:
        """End a run's job, and withdraw its pending questions. Who waits gets `SourceFailed`.

        With `abandon` the source is not asked, and all that it may have is charged as lost.
        """
        return finish(self._core.cancel(run, abandon, principal))

    def correct(self, source: str, about: About, answer: Label | None, *, reason: str = "") -> None:
        """Replace a source's answer about an item or a pair, for all runs. `None` is "cannot say".

        The next recovery of that item uses the correction, and makes a fresh check.
        """
        finish(self._core.correct(source, about, answer, reason))

    def withdraw(self, source: str, about: About, *, reason: str = "") -> None:
        """Take back a source's answer, so that whoever next needs it buys it again."""
        finish(self._core.withdraw(source, about, reason))

    def entries(
        self, *, last: int | None = None, follow: bool = False, **filters: object
    ) -> Iterator[Entry]:
        """Yield the audit log in order: all of it or the `last` few, and if `follow` each new one.

        The filters are `run`, `principal`, `source`, `item`, `outcome`, `since` and `until`, which
        is not included. A time is a `datetime` or ISO 8601, and by default in UTC.
        """
        return _stepped(_auditing.entries(self._core, last, follow, filters))

    def checkpoint(self) -> Checkpoint:
        """Return the log's size and last hash. Keep it where the operators cannot reach."""
        return finish(_auditing.checkpoint(self._core))

    def verify(
        self, checkpoint: Checkpoint | None = None, labels: Delivered | None = None
    ) -> Verified:
        """Verify the whole log here, as `oraclust.audit.verify` does.

        The server then checks its other tables against the log.
        """
        return finish(_auditing.verify(self._core, checkpoint, labels))

    def create_token(self, principal: str, roles: Iterable[str]) -> Token:
        """Return a new token. Each role is "query", "query:SOURCE", "audit" or "admin"."""
        return finish(_administering.create_token(self._core, principal, roles))

    def tokens(self) -> list[Token]:
        """Return all tokens, oldest first and without their secrets."""
        return finish(_administering.tokens(self._core))

    def revoke_token(self, id: str) -> Token:
        """Revoke the token with this id."""
        return finish(_administering.revoke_token(self._core, id))

    def set_limits(
        self,
        *,
        run: str = "",
        principal: str = "",
        source: str = "",
        max_queries: int | None = None,
        max_cost: Money | None = None,
        replace: bool = False,
    ) -> None:
        """Limit a `principal`, a `source`, or a `run`, which may be another principal's.

        A limit that is not given stays as it was. With `replace` it is removed, except from a run.
        """
        limits = encode_limits(max_queries, max_cost)
        finish(_administering.set_limits(self._core, run, principal, source, limits, replace))

    def budgets(self) -> list[Budget]:
        """Return the budgets of principals and sources: those that bind you, or an auditor all."""
        return finish(_administering.budgets(self._core))

    def erase(self, item: Id, *, source: str = "") -> Erasure:
        """Remove an item's payloads, cached answers and stored results, for good.

        `source` is needed only if several have an item of that id.
        """
        return finish(_administering.erase(self._core, item, source))


class Run:
    """A named piece of work on one source, with a budget. See `Client.open_run`."""

    def __init__(self, core: Core, name: str) -> None:
        self._core = core
        self.name = name

    def recover(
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
        """Label the items `ids`, whose points are the rows of `X`; with neither, all the source's.

        The options are those of `oraclust.recovery.recover`, and the limit is the run's. It starts
        from the answers in the server's cache. On a slow source, `target_rounds` is 15 by default.

        The first call pins these inputs to the run. The same call later resumes the recovery, or
        returns its result and buys nothing. Other inputs raise `InvalidInput`.
        """
        options = Options(assume, model, max_error, confidence, batch_size, target_rounds)
        return finish(recover(self._core, self.name, X, ids, options, known, seed, on_progress))

    def cluster_arms(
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
        """Sort the arms `ids`, by default all the source's, into `k` groups of equal mean.

        The options are those of `oraclust.recovery.cluster_arms`, and the limit is the run's.
        It is pinned and resumed as `recover` is, and no pull is bought twice.
        """
        options = ArmOptions(k, sigma, confidence, method, min_gap, min_group)
        return finish(cluster_arms(self._core, self.name, ids, options, seed, on_progress))

    def labels(self, ids: Iterable[Id]) -> list[Label | None]:
        """Return each item's label, or `None` where the source cannot say.

        If some question fails, its error is raised. The other answers wait in the cache.
        """
        return finish(self._core.labels(self.name, ids))

    def same_cluster(self, pairs: Iterable[Sequence[Id]]) -> list[bool | None]:
        """Return whether each pair of items is in one cluster. Otherwise like `labels`."""
        return finish(self._core.same_cluster(self.name, pairs))

    def pull(self, arms: Iterable[Id], counts: Iterable[int]) -> NDArray[np.float64]:
        """Return for each of the distinct `arms` the mean of so many fresh samples, as a row.

        Every call buys new samples. If a block fails, its error is raised, and the others are in
        the audit log.
        """
        return finish(self._core.pull(self.name, arms, counts))

    def usage(self) -> RunUsage:
        """Return what this run has spent, and what is left."""
        return finish(self._core.usage(self.name))

    def submit(self, *, seed: int | None = None, **options: Any) -> "Job":
        """Start `recover`, or if `k` is given `cluster_arms`, in the server on its source's points.

        The options are theirs, less those that only this process could run or supply.
        """
        finish(_jobs.submit(self._core, self.name, options, seed))
        return self.job()

    def job(self) -> "Job":
        """Return the job that was submitted to this run before."""
        return Job(self._core, self.name)


class Job:
    """A run's hosted job, which goes on whether or not anyone is waiting. See `Run.submit`."""

    def __init__(self, core: Core, run: str) -> None:
        self._core = core
        self.run = run

    def status(self) -> JobStatus:
        """Return how far it has come."""
        return finish(_jobs.status(self._core, self.run))

    def watch(self) -> Iterator[JobStatus]:
        """Yield its status now and after each change, until it has ended."""
        return _stepped(_jobs.watch(self._core, self.run))

    def cancel(self) -> JobStatus:
        """Stop it, and withdraw its pending questions. Submitting it again resumes it."""
        return finish(_jobs.cancel(self._core, self.run))

    def result(self) -> JobResult:
        """Wait for its labels, or raise its error. `BudgetExhausted` has them as `partial`."""
        return finish(_jobs.result(self._core, self.run))
