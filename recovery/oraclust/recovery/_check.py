"""The spot check of labels that an assumption has made final.

Put the u unasked rows in random order. If w of them are wrong, the first s are all right with
probability (1 − s/u)(1 − s/(u − 1))…, with w factors. Let s(w) be the least s for which that is at
most δ. Claiming "fewer than w are wrong" after s(w) agreeing answers is then mistaken only if the
first s(true w) rows all agree: one event of probability at most δ, however often we look.

A row where the oracle cannot say has no label to differ from, so it counts as agreeing.
"""

from bisect import bisect_left

import numpy as np

from ._options import Options
from ._types import OPEN, Clusters, Rows


class SpotCheck:
    """A uniform sample that is just large enough to rule out more than `max_error` wrong labels."""

    def __init__(self, answered: Clusters, options: Options, rng: np.random.Generator) -> None:
        self._total = len(answered)
        self._max_error = options.max_error
        self._log_delta = np.log1p(-options.confidence)
        order = rng.permutation(self._total)
        unasked = order[answered[order] == OPEN]
        self._unasked = len(unasked)
        allowed = options.allowed_wrong(self._total)
        size = bisect_left(range(len(unasked)), True, key=lambda s: self._rules_out(allowed + 1, s))
        self._sample: Rows = unasked[:size]

    def remaining(self, answered: Clusters) -> Rows:
        """Return the rows of the sample that are still to be asked, in order."""
        return np.extract(answered[self._sample] == OPEN, self._sample)

    def shown(self, answered: Clusters) -> float | None:
        """Return the least share of wrong labels shown so far, given that every answer agreed."""
        missing = np.flatnonzero(answered[self._sample] == OPEN)
        if not missing.size:
            return self._max_error
        if not (agreed := int(missing[0])):
            return None
        most = bisect_left(range(self._unasked), True, key=lambda w: self._rules_out(w + 1, agreed))
        return most / self._total

    def _rules_out(self, wrong: int, agreed: int) -> bool:
        if wrong + agreed > self._unasked:
            return True
        fewer, more = sorted((wrong, agreed))  # the probability is symmetric in the two
        return bool(np.log1p(-more / (self._unasked - np.arange(fewer))).sum() <= self._log_delta)
