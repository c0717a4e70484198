"""How many pulls a setting takes: in theory, and by rehearsal."""

import math
from dataclasses import replace
from statistics import median

import numpy as np

from oraclust.errors import AssumptionViolated

from .. import datasets
from .._options import check_confidence, positive, required_count
from ._cluster import cluster_arms
from ._options import ArmOptions, check_gap

_REHEARSED_ARMS = 1000  # more than so many are scaled from a rehearsal of fewer
_REHEARSED_PER_GROUP = 10
_REHEARSALS = 3


def pulls_lower_bound(
    n_arms: int, k: int, d: int, gap: float, *, sigma: float = 1.0, confidence: float = 0.95
) -> float:
    """Return (σ²/Δ²)·[N ln(N/δ) + √(dKN ln(N/δ))], from Thuot et al. (2024), Theorem 1.

    On the worst arms whose groups are `gap` apart, every method needs some constant times as many
    pulls. The theorem leaves that constant open, and it is 1 here.

    >>> round(pulls_lower_bound(1000, k=5, d=10, gap=1))
    10607
    """
    n_arms, k, d = required_count("n_arms", n_arms), required_count("k", k), required_count("d", d)
    sorting = n_arms * math.log(n_arms / (1 - check_confidence(confidence)))
    return _unit(gap, sigma) * (sorting + math.sqrt(d * k * sorting))


def pulls_asymptote(
    n_arms: int, k: int, gap: float, *, sigma: float = 1.0, confidence: float = 0.95
) -> float:
    """Return 2σ²(N + K) ln(1/δ)/Δ², from Yang, Zhong and Tan (2024).

    It is the best cost for equal groups that are all `gap` apart, in the limit as δ vanishes.

    >>> round(pulls_asymptote(1000, k=5, gap=1))
    6021
    """
    arms_and_groups = required_count("n_arms", n_arms) + required_count("k", k)
    return 2 * _unit(gap, sigma) * arms_and_groups * -math.log1p(-check_confidence(confidence))


def estimate_pulls(
    n_arms: int,
    k: int,
    d: int,
    gap: float,
    *,
    sigma: float = 1.0,
    min_gap: float | None = None,
    min_group: int | None = None,
    confidence: float = 0.95,
    method: str = "adaptive",
) -> int:
    """Return about how many pulls `cluster_arms` will take, without buying any.

    It rehearses on simulated arms in `d` dimensions, whose groups are all `gap` apart. They are of
    equal size, except one of `min_group` arms. The other arguments are those of `cluster_arms`.
    """
    options = ArmOptions(k, sigma, confidence, method, min_gap, min_group)
    bound = pulls_lower_bound(n_arms, k, d, gap, sigma=sigma, confidence=confidence)
    options.check_fit(n_arms, limited=True)
    check_gap("gap", gap / sigma)
    n = min(n_arms, max(_REHEARSED_ARMS, _REHEARSED_PER_GROUP * k))
    smallest = min_group and max(1, min_group * n // n_arms)
    sizes = None
    if smallest and k > 1:
        sizes = [smallest, *np.bincount(np.arange(n - smallest) % (k - 1)).tolist()]
    means, _ = datasets.arms(n, d, k, gap=gap, sizes=sizes, seed=0)

    def rehearse(seed: int) -> int:
        pull = datasets.gaussian_pulls(means, sigma, seed=seed)
        given = vars(replace(options, min_group=smallest))
        try:
            return cluster_arms(pull, n, **given, max_queries=2**62, seed=seed).usage.queries
        except AssumptionViolated as error:
            return int(error.partial.usage.queries)

    scale = bound / pulls_lower_bound(n, k, d, gap, sigma=sigma, confidence=confidence)
    return round(scale * median(map(rehearse, range(_REHEARSALS))))


def _unit(gap: float, sigma: float) -> float:
    return (positive("sigma", sigma) / positive("gap", gap)) ** 2
