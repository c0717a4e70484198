"""A SQLite ledger of ten million entries: its rate, and the memory that verifying it takes."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from oraclust.client import Client, Run, connect
from oraclust.recovery import datasets

from .figure import Figure, rounded, timed
from .process import ORACLUST, serving

ENTRIES, ITEMS, BATCH, MEASURED = 10_000_000, 250_000, 1000, 100


def figures(_: Path | None) -> Iterator[Figure]:
    rng = np.random.default_rng(0)

    def ask(run: Run, count: int) -> float:  # random pairs: new answers, all over the cache
        return timed(run.same_cluster, rng.integers(ITEMS, size=(count, 2)).tolist())[1]

    def rate(client: Client, name: str) -> float:
        run = client.open_run(name, source="points")
        return MEASURED * BATCH / sum(ask(run, BATCH) for _ in range(MEASURED))

    with (
        TemporaryDirectory() as name,
        serving(folder := Path(name), *datasets.ellipsoids(ITEMS, seed=0)) as address,
        connect(address) as client,
    ):
        empty, filling, peaks = rate(client, "first"), client.open_run("fill", source="points"), []
        for size in (ENTRIES // 10, ENTRIES):
            while client.checkpoint().size < size:
                ask(filling, 5000)
            peaks.append(timed(_peak_megabytes, "audit", "verify", folder / "oraclust.db"))
        beside = f"the empty ledger: {rounded(empty)} /s"
        yield Figure(
            "new answers, after 10,000,000", rate(client, "last"), "/s", None, empty / 2, beside
        )
        (small, _), (large, seconds) = peaks
        beside = f"of a tenth as many: {rounded(small)} MB"
        yield Figure("audit verify: peak memory", large, "MB", 1.25 * small, beside=beside)
        size = (folder / "oraclust.db").stat().st_size / 1e9
        yield Figure("audit verify: time", seconds, "s", beside=f"the file has {rounded(size)} GB")


def _peak_megabytes(*arguments: object) -> float:
    with subprocess.Popen([*ORACLUST, *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
        peak = 0
        while process.poll() is None:  # getrusage would count what it had before exec
            with suppress(IndexError, OSError):
                status = Path(f"/proc/{process.pid}/status").read_text()
                peak = int(status.split("VmHWM:")[1].split()[0])
            time.sleep(0.05)
    assert process.returncode == 0
    return peak / 1000
