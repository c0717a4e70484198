"""A clustering of arms through a server: pin it, replay its recorded rounds, and go on.

A round's requests are named by its number. So whoever sends them again, after a crash or at the
same time, gets the same samples and buys none twice.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from oraclust.errors import InvalidInput, OraclustError, Unavailable
from oraclust.recovery import (
    ArmClustering,
    ArmOptions,
    ArmResult,
    OnProgress,
    Pulls,
    drive_async,
    whole_number,
)
from oraclust.v1 import oracle_pb2 as pb
from oraclust.wire import MAX_PULLS, Block, decode_questions

from ._core import Core, batches
from ._ids import Id, as_ids, as_row_ids
from ._inputs import described
from ._pinning import Pinning, Rounds


async def cluster_arms(
    core: Core,
    run: str,
    ids: Iterable[Id] | None,
    options: ArmOptions,
    seed: int | None,
    on_progress: OnProgress | None,
) -> ArmResult:
    """See `Run.cluster_arms`."""
    usage, compute = await core.usage(run), core.connection.compute
    source = await core.source(usage.source)
    dimension = source.sample_length()
    arms = await core.arms(source.name) if ids is None else as_ids(ids)
    if not arms:
        raise InvalidInput("there are no arms to cluster")
    options.check_fit(len(arms), limited=usage.affordable(source.price) is not None)

    pinning = Pinning(core, run, as_row_ids(arms, len(arms)))
    inputs = described(options, arms) | {"arms": str(len(arms))}
    seed, recorded = await pinning.start(inputs, whole_number("seed", seed))
    machine = ArmClustering(len(arms), **vars(options), max_queries=MAX_PULLS, seed=seed)
    remote = _Remote(pinning, machine, dimension)
    try:
        await remote.replay(recorded)
        machine.allow((await core.usage(run)).affordable(source.price))
        result = await drive_async(machine, remote.ask, on_progress, compute)
        await pinning.finish(result)
        return await pinning.billed(result)
    except OraclustError as error:
        error.partial = await compute(machine.result)
        if not isinstance(error, Unavailable):
            error.partial = await pinning.billed(error.partial)
        raise


class _Remote:
    """The run's side of one clustering."""

    def __init__(self, pinning: Pinning, machine: ArmClustering, dimension: int) -> None:
        self._run, self._ids = pinning.run, pinning.ids
        self._rows = {arm: row for row, arm in enumerate(self._ids)}
        self._connection = pinning.core.connection
        self._machine, self._dimension = machine, dimension
        self._round = 0

    async def replay(self, recorded: Rounds) -> None:
        """Send the recorded rounds again. What was posted is free, and the rest is bought."""
        compute, last = self._connection.compute, max(recorded, default=0)
        for self._round, requests in recorded.items():
            if self._round == last and (wanted := await compute(self._machine.ask)):
                whole = self._requests(wanted)  # a crash may have come between its parts
                requests = whole if whole[: len(requests)] == requests else requests
            await compute(self._machine.tell, *await self._send(requests))

    async def ask(self, pulls: Pulls) -> object:
        """Return the means of a new round."""
        self._round += 1
        return (await self._send(self._requests(pulls)))[1]

    def _requests(self, pulls: Pulls) -> list[pb.QueryRequest]:
        arms = map(self._ids.__getitem__, pulls.arms.tolist())
        blocks = list(map(Block, arms, pulls.counts.tolist()))
        requests = batches(self._run, blocks, self._round, dimension=self._dimension)
        for part, request in enumerate(requests):
            request.request_id = f"round-{self._round}-{part:06}"  # recorded parts sort by this
        return requests

    async def _send(self, requests: list[pb.QueryRequest]) -> tuple[Pulls, Any]:
        """Return a round and its means. If any block fails, the machine still gets the others."""
        blocks: list[Any] = []
        replies: list[Any] = []
        failure = None
        for request in requests:
            answered = await self._connection.query(request)
            for block, reply in zip(decode_questions(request), answered, strict=True):
                if isinstance(reply, OraclustError):
                    failure = failure or reply
                else:
                    blocks.append(block)
                    replies.append(reply)
            if failure:
                break
        rows, counts = [self._rows[b.arm] for b in blocks], [b.count for b in blocks]
        round = Pulls(np.array(rows, np.intp), np.array(counts, np.int64)), np.array(replies)
        if failure:
            await self._connection.compute(self._machine.tell, *round)
            raise failure
        return round
