"""Recovery under a hull margin, through the library. Any wrong label stops the benchmark."""

import resource
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np

from oraclust.recovery import HullMargin, datasets, recover

from .figure import Figure, rounded, timed
from .reference import gauge
from .sets import Data, from_folder

N, K, GAMMA, SEEDS = 100_000, 5, 0.207, 5
ELLIPSOIDS = {2: (16, 1168), 4: (27, 2608), 6: (38, 5957), 8: (52, 14202)}  # target, RECUR's pairs
GAUSSIANS = [(8, 20_000, 0.207, 271), (16, 10_000, 0.5, 200), (32, 5_000, 1.0, 412)]
LP_POINTS, LP_CORNERS = 200, 100


class Cost(NamedTuple):
    queries: float
    rounds: float
    seconds: float


def figures(data: Path | None) -> Iterator[Figure]:
    seconds = {}
    for m, (target, recur) in ELLIPSOIDS.items():
        name, sets = f"m = {m}", [datasets.ellipsoids(N, m, K, seed=seed) for seed in range(SEEDS)]
        if m == 2 and data:
            published = from_folder(data, "ellipsoids-2d")
            name, sets = "m = 2, published file", [published] * SEEDS
        cost, baseline = _median_cost(sets, GAMMA), _one_lp_per_point(sets[0])
        seconds[m] = cost.seconds
        beside = f"floor {K * (m + 1)}; RECUR {recur:,} pairs, as published"
        yield Figure(f"{name}: queries", cost.queries, at_most=target, beside=beside)
        yield Figure(f"{name}: rounds", cost.rounds, at_most=30)
        beside = f"one cvxopt LP per point: {rounded(baseline)} s, {baseline / cost.seconds:.0f}×"
        yield Figure(f"{name}: time", cost.seconds, "s", at_most=baseline / 100, beside=beside)
        if m == 2:
            checked = _median_cost(sets * 3, GAMMA, max_error=0.01).queries
            yield Figure(
                f"{name}: queries with the check", checked, at_most=340, beside="floor 313"
            )

    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        large, peak = process.submit(_million).result()
    beside = f"{large.seconds / seconds[4]:.1f}× the time at n = 100,000"
    yield Figure("m = 4, n = 1,000,000: time", large.seconds, "s", 10 * seconds[4], beside=beside)
    yield Figure("m = 4, n = 1,000,000: peak memory", peak, "MB", 1000, beside="the points: 32 MB")

    for m, n, gamma, target in GAUSSIANS:
        cost = _median_cost([_gaussians(n, m, gamma, seed) for seed in range(SEEDS)], gamma)
        name = f"Gaussian, m = {m}, n = {n:,}, γ = {gamma:g}"
        yield Figure(
            f"{name}: queries", cost.queries, at_most=target, beside=f"floor {K * (m + 1)}"
        )
        yield Figure(f"{name}: time", cost.seconds, "s", at_most=60)


def _median_cost(sets: list[Data], gamma: float, max_error: float | None = None) -> Cost:
    costs = [_cost(data, gamma, max_error, seed) for seed, data in enumerate(sets)]
    return Cost._make(map(median, zip(*costs, strict=True)))


def _cost(data: Data, gamma: float, max_error: float | None, seed: int) -> Cost:
    X, truth = data
    result, seconds = timed(
        lambda: recover(X, truth.take, assume=HullMargin(gamma), max_error=max_error, seed=seed)
    )
    if wrong := np.count_nonzero(result.labels != truth):
        raise AssertionError(f"{wrong} labels are wrong")
    return Cost(result.usage.queries, result.usage.rounds, seconds)


def _one_lp_per_point(data: Data) -> float:
    """Return the seconds for one small LP for each point, extrapolated from a sample of them.

    This flatters the baseline: it is told each point's cluster, and never has to try twice.
    """
    X, truth = data
    cluster = X[truth == truth[0]]
    corners, points = cluster[:LP_CORNERS], cluster[LP_CORNERS : LP_CORNERS + LP_POINTS]
    _, seconds = timed(lambda: [gauge(point, corners) for point in points])
    return seconds / LP_POINTS * len(X)


def _million() -> tuple[Cost, float]:
    costs = [_cost(datasets.ellipsoids(10 * N, 4, K, seed=s), GAMMA, None, s) for s in range(SEEDS)]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    return Cost._make(map(median, zip(*costs, strict=True))), peak


def _gaussians(n: int, m: int, gamma: float, seed: int) -> Data:
    """Return unit Gaussians, the nearest two just far enough apart for their bounding balls."""
    rng = np.random.default_rng(seed)
    truth, offsets, centres = (
        rng.permutation(n) % K,
        rng.normal(size=(n, m)),
        rng.normal(size=(K, m)),
    )
    diameter = 2 * np.linalg.norm(offsets, axis=1).max()
    gaps = np.linalg.norm(centres[:, None] - centres, axis=2)
    return offsets + centres[truth] * 1.001 * (1 + gamma) * diameter / gaps[gaps > 0].min(), truth
