"""Checks a round of pulls and their means, once, at the edge."""

from typing import Any

import numpy as np

from oraclust.errors import InvalidAnswer, InvalidInput

from .._questions import Pulls
from .._types import Floats

_PRECISION = 1e13  # of sigmas in a mean: beyond it, rounding alone would pass for noise


def read_pulls(questions: object, n_arms: int) -> Pulls:
    """Return a copy of a round's questions, or raise `InvalidInput`."""
    if isinstance(questions, Pulls):
        arms, counts = np.array(questions.arms), np.array(questions.counts)
        if (
            arms.shape == counts.shape == np.unique(arms).shape
            and {arms.dtype.kind, counts.dtype.kind} <= {"i", "u"}
            and np.all((arms >= 0) & (arms < n_arms) & (counts > 0))
        ):
            return Pulls(arms.astype(np.intp), counts.astype(np.int64))
    raise InvalidInput(
        f"a round must be Pulls of distinct arms from 0 to {n_arms - 1}, each with a positive "
        f"count, not {questions!r:.200}"
    )


def read_means(questions: Pulls, reply: Any, dimension: int | None, sigma: float) -> Floats:
    """Return a copy of a reply, or raise `InvalidAnswer`. `dimension` is that of earlier ones."""
    shape = f"({len(questions)}, {dimension or 'd'})"
    try:
        means = np.ma.filled(np.ma.array(reply).astype(np.float64, casting="same_kind"), np.nan)
    except (TypeError, ValueError):
        raise InvalidAnswer(
            f"pull must return real numbers in the shape {shape}, not {reply!r:.200}"
        ) from None
    if means.ndim != 2 or means.shape != (len(questions), dimension or means.shape[1] or 1):
        raise InvalidAnswer(
            f"pull must return one mean for each arm, in the shape {shape}, not {means.shape}"
        )
    if (odd := np.argwhere(~(np.abs(means) <= _PRECISION * sigma))).size:
        row, column = odd[0]
        value = means[row, column]
        fault = f"is over 10¹³ times sigma = {sigma:g}" if np.isfinite(value) else "is not finite"
        raise InvalidAnswer(f"the mean of arm {questions.arms[row]} has {value}, which {fault}")
    return np.asarray(means)
