"""Whole commands, and the same work through the library, the SDK and the command line.

Each way is a process of its own, so each time includes starting Python and getting the points.
"""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from oraclust.recovery import datasets

from .figure import Figure, rounded, timed
from .process import ORACLUST, serving, serving_source

SIZES = 1_000, 100_000, 1_000_000
MODES = {  # the assumption, in Python and on the command line
    "default": ("None", []),
    "hull": ("HullMargin(0.2)", ["--hull-margin=0.2"]),
}
_PRELUDE = "import numpy as np; from oraclust.recovery import *; "
_CONNECT = (
    "from oraclust.client import connect; run = connect({!r}).open_run('sdk', source='points'); "
)


def figures(_: Path | None) -> Iterator[Figure]:
    beside = f"Python alone: {rounded(_seconds([sys.executable, '-c', ''], 5))} s"
    yield Figure("oraclust --help", _seconds([*ORACLUST, "--help"], 5), "s", 0.3, beside=beside)
    yield Figure("oraclust demo", _seconds([*ORACLUST, "demo"], 3), "s", 10)
    for n in SIZES:
        for mode in MODES:
            with TemporaryDirectory() as folder:
                yield from _recovery(Path(folder), n, mode)
    for n in SIZES[:2]:
        with TemporaryDirectory() as folder:
            yield from _arms(Path(folder), n)


def _recovery(folder: Path, n: int, mode: str) -> Iterator[Figure]:
    X, truth = datasets.ellipsoids(n, m=3, k=7, seed=n)
    np.savez(folder / "data.npz", X=X, truth=truth)
    assume, flags = MODES[mode]
    options, command = f"assume={assume}, seed=0", [*ORACLUST, "recover", *flags, "--seed=0"]
    load = f"X, truth = np.load({str(folder / 'data.npz')!r}).values(); "
    library = _python(f"{load}recover(X, truth.take, {options})")
    with serving(folder, X, truth, "sqlite:///sdk.db") as address:
        sdk = _python(f"{_CONNECT.format(address)}run.recover({options})")
    with serving(folder, X, truth) as address:  # on a new ledger, so that nothing is cached
        remote = _seconds([*command, f"--server={address}", "--source=points", f"-o{folder}/a.csv"])
    own = _seconds([*command, f"{folder}/points.csv", "--label-column=label", f"-o{folder}/b.csv"])
    yield _overhead(f"{mode}, n = {n:,}", remote, library, sdk, f"; a rehearsal {rounded(own)} s")


def _arms(folder: Path, n: int) -> Iterator[Figure]:
    settings = {"kind": "bandit", "arms": n, "groups": 4, "dimension": 5, "gap": 6}
    options = "k=4, sigma=1, min_gap=6, seed=0"
    library = _python(
        f"means, _ = datasets.arms({n}, 5, 4, gap=6, seed=0); rng = np.random.default_rng(0); "
        "cluster_arms(lambda arms, counts: rng.normal(means[arms], counts[:, None] ** -0.5), "
        f"{n}, {options})"
    )
    with serving_source(folder, "points", **settings) as address:
        sdk = _python(f"{_CONNECT.format(address)}run.cluster_arms({options})")
        flags = f"--server={address} --source=points --k=4 --sigma=1 --min-gap=6 --seed=0"
        remote = _seconds([*ORACLUST, "cluster-arms", *flags.split(), f"-o{folder}/a.csv"])
    yield _overhead(f"arms, n = {n:,}", remote, library, sdk)


def _overhead(name: str, seconds: float, library: float, sdk: float, more: str = "") -> Figure:
    beside = f"the library {rounded(library)} s; the SDK {rounded(sdk)} s{more}"
    return Figure(f"{name}: with --server", seconds, "s", 1.25 * library + 2, beside=beside)


def _python(program: str) -> float:
    return _seconds([sys.executable, "-c", _PRELUDE + program])


def _seconds(command: list[str], repeats: int = 1) -> float:
    def once() -> None:
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    return median(timed(once)[1] for _ in range(repeats))
