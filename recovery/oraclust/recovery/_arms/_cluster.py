"""The library's front door for arms."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oraclust.errors import InvalidInput

from .._drivers import OnProgress, drive
from .._questions import Pulls
from .._types import Rows
from ._machine import ArmClustering
from ._result import ArmResult


def cluster_arms(
    pull: Callable[[Rows, NDArray[np.int64]], ArrayLike],
    n_arms: int,
    k: int,
    sigma: float,
    *,
    min_gap: float | None = None,
    min_group: int | None = None,
    max_queries: int | None = None,
    confidence: float = 0.95,
    method: str = "adaptive",
    known: Iterable[tuple[Pulls, ArrayLike]] = (),
    seed: int | None = None,
    on_progress: OnProgress | None = None,
) -> ArmResult:
    """Sort noisy arms into the `k` groups of equal mean, exactly, with few pulls.

    Args:
        pull: Takes an array of distinct arms, numbered from 0, and one of counts. It returns for
            each arm the mean of that many fresh, independent samples, in the shape (len(arms), d).
        n_arms: The number of arms.
        k: The number of groups.
        sigma: A bound on the noise of one sample: its largest standard deviation in any direction
            if it is Gaussian, or half its range if each coordinate is bounded and independent.
        min_gap: The least distance between two groups' means. With it, further pulls make sure that
            `k` is neither too small nor too large. Give it, or `max_queries`, or both.
        min_group: The fewest arms in a group. It makes those further pulls far fewer.
        max_queries: The most pulls to buy.
        confidence: The chance of returning the exact partition is at least this.
        method: "adaptive", or a baseline that needs `min_gap` and `min_group`: "acb" or "uniform".
        known: An earlier result's `answers`, whose pulls are not bought or counted again.
        seed: Fixes the random choices. By default one is drawn, and recorded in the result.
        on_progress: Called with a `Progress` after each round.

    Raises:
        InvalidInput: An argument is bad. Nothing was pulled.
        AssumptionViolated: The pulls contradict `k` or `sigma`.
        BudgetExhausted: The next round would pass `max_queries`.
        SourceFailed: `pull` raised an exception, or returned something unusable.

    The last three carry the result so far as `.partial`.

    >>> from oraclust.recovery import datasets
    >>> means, truth = datasets.arms(200, d=10, k=4, gap=2, seed=0)
    >>> pull = datasets.gaussian_pulls(means, seed=0)
    >>> result = cluster_arms(pull, n_arms=200, k=4, sigma=1, max_queries=10**6, seed=0)
    >>> bool((result.labels == truth).all()), result.usage.queries < 2500
    (True, True)
    """
    if not callable(pull):
        raise InvalidInput(f"pull must be a function of arms and counts, not {pull!r:.80}")
    machine = ArmClustering(
        n_arms,
        k,
        sigma,
        min_gap=min_gap,
        min_group=min_group,
        max_queries=max_queries,
        confidence=confidence,
        method=method,
        known=known,
        seed=seed,
    )
    # The source gets copies: if it sorted them in place, means would change arms unseen.
    return drive(machine, lambda asked: pull(asked.arms.copy(), asked.counts.copy()), on_progress)
