"""Cases built to fool the certified mode, and how often they do."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from oraclust.errors import BudgetExhausted
from oraclust.recovery import recover

from .figure import Figure

N, KNOWN, MAX_ERROR, RUNS = 1000, 40, 0.02, 500


class Trap(NamedTuple):
    """Two plain classes on a line, in which `flipped` rows have the other class's label."""

    flipped: int
    deepest: bool = False
    max_queries: int | None = None


TRAPS = {
    "one error above the limit": Trap(21),
    "errors where the model is surest": Trap(21, deepest=True),
    "errors enough for many restarts": Trap(27),
    "a budget that ends mid-check": Trap(40, max_queries=70),
}


def figures(_: Path | None) -> Iterator[Figure]:
    with ProcessPoolExecutor() as processes:
        for name, trap in TRAPS.items():
            failures = sum(processes.map(partial(is_fooled, trap), range(RUNS)))
            yield Figure(name, 100 * failures / RUNS, "%", at_most=5, beside=f"of {RUNS:,} runs")


def is_fooled(trap: Trap, seed: int, **options: Any) -> bool:
    """Return whether a recovery ends with more wrong labels than its guarantee allows."""
    rng = np.random.default_rng([seed, trap.flipped])
    truth = np.arange(N) % 2
    places = (2 * truth - 1) * rng.uniform(1, 2, N)
    depth = np.abs(places) if trap.deepest else rng.random(N)
    truth[KNOWN + np.argsort(-depth[KNOWN:])[: trap.flipped]] ^= 1
    try:
        result = recover(
            places[:, None],
            truth.take,
            max_error=MAX_ERROR,
            known=dict(enumerate(truth[:KNOWN])),  # all clean, so that the model starts out sure
            max_queries=trap.max_queries,
            seed=seed,
            **options,
        )
    except BudgetExhausted as error:
        result = error.partial
    return bool(np.sum(result.labels != truth) > round(result.guarantee.max_error * N, 6))
