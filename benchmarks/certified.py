"""Recovery with no assumption, through the library, in one configuration for every set."""

import resource
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.datasets import make_blobs

from oraclust.errors import BudgetExhausted
from oraclust.recovery import recover

from .figure import Figure, rounded, timed
from .sets import Data, from_folder, from_keel

SEEDS, PACED_SEEDS, PEER_SEEDS = 15, 9, 3
TARGETS = [  # set, max_error, queries, rounds, seconds
    ("digits", 0.01, 450, 50, 15),
    ("texture", 0.01, 500, 50, 15),
    ("penbased", 0.01, 700, 50, 15),
    ("mnist5k", 0.01, 1550, 50, 15),
    ("shuttle", 0.01, 450, 50, 15),
    ("phoneme", 0.01, 4000, 50, 15),
    ("ellipsoids-2d", 0.01, 380, 50, 15),
    ("banking77", 0.01, 5500, 70, 60),
    ("banking77", 0.05, 2600, 70, 60),
]
HELD_OUT = ["letter", "satimage", "segment", "spambase"]
PACED = ["digits", "texture", "penbased", "mnist5k", "ellipsoids-2d"]


class Costs(NamedTuple):
    """Each has an entry for each seed."""

    queries: np.ndarray
    rounds: np.ndarray
    seconds: np.ndarray
    bounds: np.ndarray
    errors: np.ndarray


def figures(data: Path | None) -> Iterator[Figure]:
    for name, max_error, *targets in TARGETS if data else []:
        yield from _beside_peers(name, from_folder(data, name), max_error, *targets)
    for name in HELD_OUT:
        yield from _beside_peers(f"{name}, held out", from_keel(name), 0.01, None, None, None)


def pacing(data: Path | None) -> Iterator[Figure]:
    for name in PACED if data else []:
        points = from_folder(data, name)
        free = np.median(_costs(points, PACED_SEEDS).queries)
        for option, value in [("target_rounds", 15), ("target_rounds", 6), ("batch_size", 100)]:
            costs = _costs(points, PACED_SEEDS, **{option: value})
            beside = f"rounds: {np.median(costs.rounds):.0f}, at most {costs.rounds.max():.0f}"
            ratio, target = np.median(costs.queries) / free, 1.3 if value == 15 else None
            yield Figure(f"{name}, {option}={value}: queries", ratio, "×", target, beside=beside)
        costs = _costs(points, PACED_SEEDS, max_queries=int(free / 2))
        beside = f"truly {np.median(costs.errors):.2%} wrong"
        yield Figure(
            f"{name}, half the budget: bound", 100 * np.median(costs.bounds), "%", beside=beside
        )


def scale(_: Path | None) -> Iterator[Figure]:
    for n in (100_000, 1_000_000):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            costs, peak = process.submit(_large, n).result()
        beside = f"{costs.queries[0]:,.0f} queries"
        yield Figure(f"{n:,} × 64: time", costs.seconds[0], "s", 120, beside=beside)
        yield Figure(
            f"{n:,} × 64: peak memory", peak, "MB", 4000, beside=f"points: {n * 512e-6:.0f} MB"
        )


def _beside_peers(
    name: str, data: Data, max_error: float, *targets: int | None
) -> Iterator[Figure]:
    from . import peers  # they are not among the development dependencies

    costs, seeds = _costs(data, max_error=max_error), range(PEER_SEEDS)
    cascade = np.median([peers.bargain(data, max_error, seed) for seed in seeds], axis=0)
    hindsight = np.median([peers.uncertainty_sampling(data, max_error, seed) for seed in seeds])
    name += "" if max_error == 0.01 else f" at {max_error:.0%}"
    beside = f"BARGAIN {cascade[0]:,.0f}; hindsight {hindsight:,.0f}; n = {len(data[1]):,}"
    yield Figure(f"{name}: queries", np.median(costs.queries), "", targets[0], beside=beside)
    beside = f"queries: mean {costs.queries.mean():,.0f}, at most {costs.queries.max():,.0f}"
    beside += f"; at most {costs.errors.max():.2%} wrong"
    yield Figure(f"{name}: rounds", np.median(costs.rounds), "", targets[1], beside=beside)
    beside = f"BARGAIN, at that one size: {rounded(cascade[1])} s"
    yield Figure(f"{name}: time", np.median(costs.seconds), "s", targets[2], beside=beside)


def _costs(data: Data, seeds: int = SEEDS, **options: Any) -> Costs:
    X, truth = data

    def once(seed: int) -> tuple[float, ...]:
        try:
            result, seconds = timed(lambda: recover(X, truth.take, seed=seed, **options))
        except BudgetExhausted as error:
            result, seconds = error.partial, np.nan
        usage, wrong = result.usage, np.mean(result.labels != truth)
        return usage.queries, usage.rounds, seconds, result.guarantee.max_error, wrong

    return Costs(*np.transpose([once(seed) for seed in range(seeds)]))


def _large(n: int) -> tuple[Costs, float]:
    data = make_blobs(n, 64, centers=10, cluster_std=8, random_state=0)
    return _costs(data, seeds=1), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
