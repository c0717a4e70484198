"""New answers from a file source, through the SDK and server processes."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack, ExitStack
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from oraclust.client import AsyncRun, connect, connect_async
from oraclust.errors import BudgetExhausted
from oraclust.recovery import datasets

from .figure import Figure, rounded, timed
from .floors import echo_seconds, insert_seconds
from .process import serving

ITEMS, SINGLES, BATCHES, BATCH, STREAMS = 250_000, 3000, 200, 1000, 200


def figures(_: Path | None) -> Iterator[Figure]:
    fresh = map(str, np.random.default_rng(0).permutation(ITEMS).tolist())
    with (
        TemporaryDirectory() as name,
        serving(folder := Path(name), *datasets.ellipsoids(ITEMS, seed=0)) as address,
        connect(address) as client,
    ):
        run = client.open_run("benchmark", source="points")
        echo = 1000 * echo_seconds(folder, SINGLES)
        commit = 1000 * median(insert_seconds(folder / "singles.db", SINGLES, 1))
        trip = 1000 * median(timed(run.labels, [item])[1] for item in islice(fresh, SINGLES))
        beside = f"echo {rounded(echo)} ms + commit {rounded(commit)} ms"
        yield Figure("one new answer, round trip", trip, "ms", 4 * (echo + commit), beside=beside)

        bare = BATCHES * BATCH / sum(insert_seconds(folder / "batches.db", BATCHES, BATCH))
        batches = [list(islice(fresh, BATCH)) for _ in range(BATCHES)]
        for kind, target in [("new", bare / 8), ("cached", None)]:
            rate = BATCHES * BATCH / sum(timed(run.labels, batch)[1] for batch in batches)
            beside = f"bare inserts: {rounded(bare)} /s"
            yield Figure(f"{kind} answers in batches of 1,000", rate, "/s", None, target, beside)

        alone, _ = asyncio.run(_contend([address], 1, fresh, SINGLES))
        together, overspent = asyncio.run(_contend([address], STREAMS, fresh, 3 * SINGLES))
        beside = "the target is one stream's rate"
        yield Figure(
            f"{STREAMS} streams, one answer at a time", together, "/s", None, alone, beside
        )
        yield Figure(f"{STREAMS} streams: answers beyond their budget", overspent, at_most=0)


def postgres(_: Path | None) -> Iterator[Figure]:
    """The same on a new local cluster. Requests alternate between the replicas."""
    from tests.postgres import started

    for replicas in (1, 2):
        fresh = map(str, np.random.default_rng(0).permutation(ITEMS).tolist())
        with started() as cluster, ExitStack() as stack:
            ledger, points = cluster.new_database(), datasets.ellipsoids(ITEMS, seed=0)
            folders = [Path(stack.enter_context(TemporaryDirectory())) for _ in range(replicas)]
            addresses = [stack.enter_context(serving(f, *points, ledger)) for f in folders]
            clients = [stack.enter_context(connect(address)) for address in addresses]
            runs = cycle([client.open_run("benchmark", source="points") for client in clients])
            name = f"{replicas} {'replica' if replicas == 1 else 'replicas'}"

            trips = (timed(next(runs).labels, [item])[1] for item in islice(fresh, SINGLES))
            yield Figure(f"{name}: one new answer", 1000 * median(trips), "ms")
            batches = [list(islice(fresh, BATCH)) for _ in range(BATCHES // 4)]
            seconds = sum(timed(next(runs).labels, batch)[1] for batch in batches)
            yield Figure(f"{name}: batches of 1,000", len(batches) * BATCH / seconds, "/s")
            rate, overspent = asyncio.run(_contend(addresses, STREAMS, fresh, SINGLES))
            yield Figure(
                f"{name}: {STREAMS} streams", rate, "/s", beside=f"{overspent} beyond the budget"
            )


async def _contend(
    addresses: list[str], streams: int, fresh: Iterator[str], budget: int
) -> tuple[float, int]:
    """Spend one run's budget from several streams. Return the rate, and the excess over it."""
    async with AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(connect_async(at)) for at in addresses]
        runs = [
            await c.open_run(f"{streams} streams", source="points", max_queries=budget)
            for c in clients
        ]

        async def spend(run: AsyncRun) -> int:
            answers = 0
            try:
                while True:
                    answers += len(await run.labels([next(fresh)]))
            except BudgetExhausted:
                return answers

        start = time.perf_counter()
        answers = sum(await asyncio.gather(*map(spend, islice(cycle(runs), streams))))
        seconds = time.perf_counter() - start
        return answers / seconds, max(answers, (await runs[0].usage()).queries) - budget
