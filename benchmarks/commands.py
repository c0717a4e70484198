"""Whole commands, and the same recovery through the library, the SDK and the command line."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from oraclust.client import connect
from oraclust.recovery import HullMargin, datasets, recover

from .figure import Figure, rounded, timed
from .process import ORACLUST, serving


def figures(_: Path | None) -> Iterator[Figure]:
    beside = f"Python alone: {rounded(_seconds([sys.executable, '-c', ''], 5))} s"
    yield Figure("oraclust --help", _seconds([*ORACLUST, "--help"], 5), "s", 0.3, beside=beside)
    yield Figure("oraclust demo", _seconds([*ORACLUST, "demo"], 3), "s", 10)
    for n in (1_000, 100_000, 1_000_000):
        yield from _each_way(n)


def _each_way(n: int) -> Iterator[Figure]:
    X, truth = datasets.ellipsoids(n, m=3, k=7, seed=n)
    margin = HullMargin(0.2)
    _, library = timed(lambda: recover(X, truth.take, assume=margin, seed=0))
    beside = f"the library: {rounded(library)} s"

    with TemporaryDirectory() as name, serving(Path(name), X, truth) as address:
        with connect(address) as client:
            run = client.open_run("sdk", source="points")
            _, sdk = timed(lambda: run.recover(assume=margin, seed=0))
        yield Figure(f"n = {n:,}: SDK", sdk, "s", beside=beside)

    command = [*ORACLUST, "recover", "--hull-margin", "0.2", "--seed", "0"]
    with TemporaryDirectory() as name, serving(Path(name), X, truth) as address:
        command += ["-o", f"{name}/labels.csv"]
        remote = _seconds([*command, "--server", address, "--source", "points"])
        yield Figure(f"n = {n:,}: recover --server", remote, "s", beside=beside)
        rehearsal = _seconds([*command, f"{name}/points.csv", "--label-column", "label"])
        yield Figure(f"n = {n:,}: recover --label-column", rehearsal, "s", beside=beside)


def _seconds(command: list[str], repeats: int = 1) -> float:
    def once() -> None:
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    return median(timed(once)[1] for _ in range(repeats))
