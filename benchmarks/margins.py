"""The other assumptions, pair oracles, and the paper's own algorithms. A wrong label stops it."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np

from oraclust.recovery import (
    Assumption,
    Boxes,
    HullMargin,
    MetricMargin,
    SameCluster,
    SphericalMargin,
    datasets,
    recover,
)

from .figure import Figure, timed
from .plot import draw
from .sets import Data, from_folder

SEEDS, K = 5, 5
SHAPES = {
    "hepta": 1, "tetra": 0.2, "lsun": 0.14, "atom": 0.37,
    "chainlink": 0.37, "target": 0.25, "unbalance": 0.24, "spiral": 0.14,
}  # fmt: skip
PAIRS = {2: (27, 1168), 4: (46, 2608), 6: (60, 5957), 8: (80, 14202)}  # target, RECUR's
USUAL = {"n": 10_000, "m": 2, "γ": 0.1}
SWEEPS = {"n": [10**3, 10**4, 10**5, 10**6], "m": [2, 3, 4, 5], "γ": [0.025, 0.05, 0.1, 0.2, 0.4]}
PLOT = Path("docs/queries.svg")


def figures(data: Path | None) -> Iterator[Figure]:
    if data:
        sets = [(from_folder(data, name), gamma) for name, gamma in SHAPES.items()]
        ours = [_median(points, MetricMargin(gamma)) for points, gamma in sets]
        mrec = sum(_median(points, MetricMargin(gamma, method="mrec")) for points, gamma in sets)
        beside = f"{', '.join(map(str, ours))}; MREC {mrec}"
        yield Figure("one-versus-all, 8 sets: queries", sum(ours), at_most=110, beside=beside)
    for shape in (datasets.spheres, datasets.curves):
        points = shape(1_000_000, 3, margin=0.5, seed=0)
        queries, seconds = timed(_queries, points, MetricMargin(0.25), 0)
        name = f"one-versus-all, 1,000,000 × 3, {shape.__name__}: time"
        yield Figure(name, seconds, "s", at_most=5, beside=f"{queries} queries")
    for m, (target, recur) in PAIRS.items():
        sets = [datasets.ellipsoids(100_000, m, K, seed=seed) for seed in range(SEEDS)]
        if m == 2 and data:
            sets = [from_folder(data, "ellipsoids-2d")] * SEEDS
        pairs = median(_queries(d, HullMargin(0.207), s, pairs=True) for s, d in enumerate(sets))
        yield Figure(f"hull, m = {m}: pairs", pairs, at_most=target, beside=f"RECUR {recur:,}")
    for margin in (1, 0.3):
        few, many = (
            _median(datasets.spheres(10_000, m, margin=margin, seed=0), SphericalMargin(margin), 3)
            for m in (20, 500)
        )
        yield Figure(f"spherical margin {margin}, m = 500: queries", many, beside=f"m = 20: {few}")
    for m in (2, 8):
        queries = _median(datasets.boxes(10_000, m, seed=0), Boxes())
        yield Figure(f"boxes, m = {m}: queries", queries, beside=f"{2 * m * K} sides")


def published(_: Path | None) -> Iterator[Figure]:
    """Compare with CHEATREC and MREC along each sweep, and draw the plot."""
    curves = {
        axis: [_all_four(*(USUAL | {axis: value}).values()) for value in values]
        for axis, values in SWEEPS.items()
    }
    styles = {"hull": "C0o-", "CHEATREC": "C0s--", "one-versus-all": "C1o-", "MREC": "C1s--"}
    draw(PLOT, SWEEPS, curves, styles, "queries")
    for axis, costs in curves.items():
        for ours, theirs, target in [("hull", "CHEATREC", 0.5), ("one-versus-all", "MREC", 1)]:
            ratios = [cost[ours] / cost[theirs] for cost in costs]
            beside = "; ".join(f"{cost[ours]} against {cost[theirs]}" for cost in costs)
            yield Figure(
                f"{ours} ÷ {theirs}, worst by {axis}", max(ratios), "", target, None, beside
            )


def _all_four(n: int, m: int, gamma: float) -> dict[str, float]:
    data, seeds = datasets.spheres(n, m, K, margin=2 * gamma, seed=0), 3 if n > 10**5 else SEEDS
    sizes = [K * (m + 1) * factor for factor in (1, 2, 4, 8)]
    tries = (HullMargin(gamma, method="cheatrec", sample_size=size) for size in sizes)
    return {
        "hull": _median(data, HullMargin(gamma), seeds),
        "CHEATREC": min(_queries(data, assume, 0) for assume in tries),
        "one-versus-all": _median(data, MetricMargin(gamma), seeds),
        "MREC": _median(data, MetricMargin(gamma, method="mrec"), seeds),
    }


def _median(data: Data, assume: Assumption, seeds: int = SEEDS) -> float:
    return median(_queries(data, assume, seed) for seed in range(seeds))


def _queries(data: Data, assume: Assumption, seed: int, pairs: bool = False) -> int:
    X, truth = data
    ask = SameCluster(lambda rows: np.equal(*truth[rows].T)) if pairs else truth.take
    result = recover(X, ask, assume=assume, max_error=None, seed=seed)
    matches = np.unique(result.labels * len(X) + truth)
    if not len(matches) == len(np.unique(truth)) == len(np.unique(result.labels)):
        raise SystemExit(f"wrong labels under {assume!r}")
    return result.usage.queries
