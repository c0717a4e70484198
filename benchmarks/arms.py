"""Clustering of arms: pulls beside the baselines and the bounds, and time through a server."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oraclust.client import connect
from oraclust.errors import AssumptionViolated
from oraclust.recovery import ArmResult, cluster_arms, datasets, pulls_asymptote, pulls_lower_bound

from .figure import Figure, rounded, timed
from .plot import draw
from .process import serving_source

SEEDS, SERVER_SEEDS = 25, 5
PLENTY = 10**9
USUAL = {"N": 500, "d": 10, "δ": 0.05}
SWEEPS = {"N": [50, 500, 5000, 50_000], "d": [4, 40, 400, 4000], "δ": [1e-8, 1e-5, 1e-3, 0.1]}
PLOT = Path("docs/pulls.svg")


class Setting(NamedTuple):
    """Arms in `k` groups that are `gap` apart, but for one `close` pair or one `small` group."""

    n: int
    k: int
    d: int
    gap: float
    small: int | None = None
    close: float | None = None

    def __str__(self) -> str:
        odd = f", a group of {self.small}" if self.small else ""
        odd += f", a pair at {self.close}" if self.close else ""
        return f"N = {self.n:,}, K = {self.k}, d = {self.d:,}, Δ = {self.gap}{odd}"

    def arms(self, seed: int) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        """Return the means and the true groups."""
        sizes = None
        if self.small:
            sizes = [self.small, *np.bincount(np.arange(self.n - self.small) % (self.k - 1))]
        means, truth = datasets.arms(self.n, self.d, self.k, gap=self.gap, sizes=sizes, seed=seed)
        if self.close:
            means[truth == 1] += (means[0] - means[truth == 1]) * (1 - self.close / self.gap)
        return means, truth

    def bounds(self) -> dict[str, Any]:
        """Return the true `min_gap` and `min_group`."""
        return {"min_gap": self.close or self.gap, "min_group": self.small or self.n // self.k}


# The target, and equal pulls with k-means at the least budget that is right in 95% of runs.
ROWS = {
    Setting(60, 3, 10, 3): (300, 300),
    Setting(1000, 5, 10, 1): (36_000, 82_000),
    Setting(2000, 10, 100, 1): (95_000, 190_000),
    Setting(200, 10, 1000, 1): (34_000, 29_400),
    Setting(500, 5, 10, 1, small=2): (25_000, 166_500),
    Setting(500, 5, 10, 3, close=0.5): (24_000, 107_500),
}


def figures(_: Path | None) -> Iterator[Figure]:
    for setting, (target, hindsight) in ROWS.items():
        runs = [timed(_clustered, setting, seed) for seed in range(SEEDS)]
        pulls = median(result.usage.queries for result, _ in runs)
        costs = _costs(setting)
        beside = f"ACB {costs['ACB']:,}; uniform {costs['uniform']:,}; hindsight {hindsight:,}"
        yield Figure(f"{setting}: pulls", pulls, at_most=target, beside=beside)
        searched = _pulls(setting, min_gap=setting.bounds()["min_gap"])
        beside = (
            f"given min_gap {searched:,}; and min_group {_pulls(setting, **setting.bounds()):,}"
        )
        yield Figure("… over ACB's", pulls / costs["ACB"], at_most=0.5, beside=beside)
        yield Figure("… rounds", median(result.usage.rounds for result, _ in runs), at_most=100)

        served = [_served(setting, seed) for seed in range(SERVER_SEEDS)]
        beside = f"{median(result.usage.queries for result, _ in served):,} pulls, "
        exact = sum(np.array_equal(r.labels, setting.arms(s)[1]) for s, (r, _) in enumerate(served))
        beside += f"{exact} of {SERVER_SEEDS} exact; "
        beside += f"the library: {rounded(median(seconds for _, seconds in runs))} s"
        slowest = max(seconds for _, seconds in served)
        yield Figure("… through a server, slowest", slowest, "s", at_most=20, beside=beside)


def sweeps(_: Path | None) -> Iterator[Figure]:
    """Vary N, d and δ for five groups that are 1 apart, and draw the plot."""
    curves = {
        axis: [_curve_point(*(USUAL | {axis: value}).values()) for value in values]
        for axis, values in SWEEPS.items()
    }
    styles = {"adaptive": "C0o-", "ACB": "C1s-", "uniform": "C2^-"}
    draw(PLOT, SWEEPS, curves, styles | {"lower bound": "k--", "asymptote": "k:"}, "pulls")
    for axis, costs in curves.items():
        worst = max(cost["adaptive"] / cost["ACB"] for cost in costs)
        ratios = ", ".join(rounded(cost["adaptive"] / cost["lower bound"]) for cost in costs)
        beside = f"adaptive ÷ lower bound: {ratios}"
        yield Figure(f"adaptive ÷ ACB, worst by {axis}", worst, at_most=0.5, beside=beside)


def _curve_point(n: int, d: int, delta: float) -> dict[str, float]:
    setting, level = Setting(n, 5, d, 1), {"confidence": 1 - delta}
    return _costs(setting, **level) | {
        "adaptive": _pulls(setting, **level),
        "lower bound": pulls_lower_bound(n, 5, d, 1, **level),
        "asymptote": pulls_asymptote(n, 5, 1, **level),
    }


def _costs(setting: Setting, **options: Any) -> dict[str, float]:
    options |= setting.bounds()
    return {name: _pulls(setting, method=name.lower(), **options) for name in ("ACB", "uniform")}


def _pulls(setting: Setting, **options: Any) -> float:
    return median(_clustered(setting, seed, **options).usage.queries for seed in range(5))


def _clustered(setting: Setting, seed: int, **options: Any) -> ArmResult:
    pull = datasets.gaussian_pulls(setting.arms(seed)[0], seed=seed)
    try:
        return cluster_arms(pull, setting.n, setting.k, 1, max_queries=PLENTY, seed=seed, **options)
    except AssumptionViolated as error:  # `arm_failures` counts these
        return error.partial


def _served(setting: Setting, seed: int) -> tuple[ArmResult, float]:
    with TemporaryDirectory() as name:
        np.save(Path(name, "means.npy"), setting.arms(seed)[0])
        with (
            serving_source(Path(name), "arms", kind="bandit", means="means.npy", seed=seed) as at,
            connect(at) as client,
        ):
            run = client.open_run("run", source="arms", max_queries=PLENTY)
            return timed(lambda: run.cluster_arms(setting.k, 1, seed=seed))
