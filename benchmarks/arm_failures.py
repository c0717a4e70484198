"""How often a clustering of arms fails, and how often a wrong k or sigma is caught."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from oraclust.errors import AssumptionViolated
from oraclust.recovery import cluster_arms

from .arms import PLENTY, Setting
from .figure import Figure

Floats = NDArray[np.float64]

SETTINGS = [
    Setting(60, 3, 10, 3),
    Setting(100, 5, 10, 1),
    Setting(100, 4, 5, 1, small=2),
    Setting(100, 4, 5, 3, close=0.5),
    Setting(40, 4, 200, 2),
]
# Each is the mean of n samples about 0, within a sigma of 1.
NOISES: dict[str, Callable[[np.random.Generator, Floats, Floats], Floats]] = {
    "Gaussian": lambda rng, n, _: rng.normal(0, n**-0.5),
    "uneven Gaussian": lambda rng, n, spread: rng.normal(0, spread * n**-0.5),
    "coin": lambda rng, n, _: 2 * rng.binomial(n.astype(int), 0.5) / n - 1,
    "skewed coin": lambda rng, n, _: 2 * rng.binomial(n.astype(int), 0.2) / n - 0.4,
}
SEEDS, WRONG_SEEDS = 60, 200
EQUAL, LONE = Setting(100, 5, 10, 1), Setting(100, 5, 10, 1, small=1)
CLOSE = Setting(100, 5, 10, 3, close=0.5)
MISSTATED: dict[str, tuple[Setting, dict[str, Any], float | None]] = {
    "k too small, equal groups": (EQUAL, {"k": 4}, 95),
    "k too small by one lone arm": (LONE, {"k": 4}, None),
    "k too small by a close group": (CLOSE, {"k": 4}, None),
    "the lone arm, given min_gap": (LONE, {"k": 4, "min_gap": 1}, 95),
    "the close group, given min_gap": (CLOSE, {"k": 4, "min_gap": 0.5}, 95),
    "k too large, given min_gap": (EQUAL, {"k": 6, "min_gap": 1}, 95),
    "sigma understated by a tenth": (EQUAL, {"sigma": 0.9}, None),
    "sigma understated by a third, groups far apart": (Setting(30, 2, 2, 5), {"sigma": 2 / 3}, 95),
}


def figures(_: Path | None) -> Iterator[Figure]:
    with get_context("spawn").Pool() as pool:
        for method in ("adaptive", "acb", "uniform"):
            cases = [
                (setting, noise, seed, {} if method == "adaptive" else _baseline(method, setting))
                for seed, (setting, noise, _) in enumerate(product(SETTINGS, NOISES, range(SEEDS)))
            ]
            ends = pool.starmap(_end, cases)
            counts = Counter(ends)
            failed = Counter(c[:2] for c, end in zip(cases, ends, strict=True) if end != "exact")
            beside = f"{counts['wrong']} wrong, {counts['refused']} refused; "
            beside += f"at most {max(failed.values(), default=0)} of {SEEDS} in one case"
            rate = 100 * failed.total() / len(ends)
            yield Figure(f"{method}: failures in {len(ends):,} runs", rate, "%", 5, beside=beside)
        for name, (setting, options, target) in MISSTATED.items():
            cases = [(setting, "Gaussian", seed, options) for seed in range(WRONG_SEEDS)]
            caught = 100 * pool.starmap(_end, cases).count("refused") / WRONG_SEEDS
            yield Figure(f"{name}: caught", caught, "%", at_least=target)


def _baseline(method: str, setting: Setting) -> dict[str, Any]:
    return {"method": method, **setting.bounds()}


@threadpool_limits.wrap(1)
def _end(setting: Setting, noise: str, seed: int, options: dict[str, Any]) -> str:
    (means, truth), rng = setting.arms(seed), np.random.default_rng([seed, 1])
    spreads = np.minimum(rng.uniform(0.1, 1.5, means.shape), 1)

    def pull(arms: NDArray[np.intp], counts: NDArray[np.int64]) -> Floats:
        sizes = counts[:, None] * np.ones(setting.d)
        return means[arms] + NOISES[noise](rng, sizes, spreads[arms])

    given = {"k": setting.k, "sigma": 1, "max_queries": PLENTY, "seed": seed} | options
    try:
        result = cluster_arms(pull, setting.n, **given)
    except AssumptionViolated:
        return "refused"
    return "exact" if np.array_equal(result.labels, truth) else "wrong"
