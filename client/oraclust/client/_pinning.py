"""What ties a recovery or a clustering to its run: its inputs, its rounds and its result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from itertools import groupby
from operator import attrgetter
from typing import TypeAlias, TypeVar

from oraclust.audit import labels_digest
from oraclust.recovery import ArmResult, Result
from oraclust.v1 import oracle_pb2 as pb
from oraclust.wire import MAX_BATCH, encode_guarantee

from ._core import Core

Outcome = TypeVar("Outcome", Result, ArmResult)
Rounds: TypeAlias = dict[int, list[pb.QueryRequest]]


@dataclass(frozen=True)
class Pinning:
    """The work of `run` on the items `ids`."""

    core: Core
    run: str
    ids: Sequence[str]

    async def start(self, inputs: Mapping[str, str], seed: int | None) -> tuple[int, Rounds]:
        """Pin the inputs, or check them against those pinned. Return the seed and past rounds."""
        connection = self.core.connection
        requests = await connection.compute(self._requests, inputs, seed)
        pinned = await connection.upload("StartRecovery", requests)
        parts = await connection.collect("StreamRounds", pb.StreamRoundsRequest(run=self.run))
        rounds = groupby((part.batch for part in parts), attrgetter("round"))
        return pinned.seed, {number: list(batches) for number, batches in rounds}

    async def finish(self, result: Result | ArmResult) -> None:
        """Enter the result in the audit log."""
        connection = self.core.connection
        request = pb.FinishRecoveryRequest(
            run=self.run,
            seed=result.seed,
            software=f"oraclust {version('oraclust')}",
            guarantee=encode_guarantee(result),
            labels_digest=await connection.compute(labels_digest, self.ids, result.labels.tolist()),
        )
        await connection.call("FinishRecovery", request)

    async def billed(self, result: Outcome) -> Outcome:
        """Return `result` with the run's usage."""
        run = await self.core.usage(self.run)
        usage = replace(result.usage, queries=run.queries, cached=run.cached, cost=run.cost)
        return replace(result, usage=usage)

    def _requests(self, inputs: Mapping[str, str], seed: int | None) -> list[object]:
        starts = range(0, len(self.ids), MAX_BATCH)
        return [
            pb.StartRecoveryRequest(run=self.run, inputs=inputs, seed=seed),
            *(pb.StartRecoveryRequest(ids=self.ids[at : at + MAX_BATCH]) for at in starts),
        ]
