"""Recovery under an assumption: infer until every row has a final label, then spot-check them.

The check is drawn when the labels are final, from a random stream of its own and from the rows
unasked at that moment. Earlier answers are never evidence.
"""

import math

import numpy as np

from ._check import SpotCheck
from ._course import Outlook, Pace, Stream, random_stream
from ._options import Options
from ._strategy import Strategy
from ._types import OPEN, Clusters, Floats, Rows


class Exact:
    """The `Course` for any assumption's `strategy`."""

    def __init__(self, strategy: Strategy, answered: Clusters, options: Options, seed: int) -> None:
        self._strategy = strategy
        self._answered = answered
        self._options = options
        self._seed = seed
        self._check: SpotCheck | None = None
        self._rounds = 0

    @property
    def complete(self) -> bool:
        return self._settled and not self._left_to_check().size

    def next_rows(self, pace: Pace) -> Rows:
        if self._settled:
            return self._left_to_check()
        count = pace.batch_size or max(self._strategy.round_size(), self._hurried(pace))
        rng = random_stream(self._seed, Stream.PICKING, self._rounds)
        return self._strategy.pick(min(count, pace.room or count), rng)

    def implied(self, rows: Rows) -> Clusters:
        return self._strategy.clusters[rows]

    def remoteness(self, rows: Rows) -> Floats:
        clusters = sorted(self._strategy.seeds)
        scores = np.column_stack([self._strategy.remoteness(rows, c) for c in clusters])
        return np.where(self.implied(rows)[:, None] == clusters, -np.inf, scores)

    def prepare(self, pace: Pace) -> None:
        self._rounds += 1

    def learn(self, rows: Rows) -> None:
        self._strategy.learn(rows, self._answered[rows])
        wanted = self._options.max_error is not None
        if self._check is None and wanted and self._settled:
            rng = random_stream(self._seed, Stream.SPOT_CHECKING)
            self._check = SpotCheck(self._answered, self._options, rng)

    def outcome(self) -> tuple[Clusters, float | None]:
        return self._strategy.clusters, self._check.shown(self._answered) if self._check else None

    def doubts(self, clusters: Clusters) -> Floats:
        return np.where(clusters < 0, np.nan, 0)

    def unresolved(self) -> float:
        return int(np.count_nonzero(self._strategy.clusters == OPEN))

    def outlook(self, pace: Pace) -> Outlook:
        settled = len(self._answered) - int(self.unresolved())
        left = len(self._left_to_check())
        return Outlook(settled, bool(left), left if self._settled else None)

    @property
    def _settled(self) -> bool:
        return OPEN not in self._strategy.clusters

    def _hurried(self, pace: Pace) -> int:
        """Return a round's size if the answers grow geometrically to settle every row in time."""
        if pace.rounds_left is None:
            return 0
        asked = 1 + np.count_nonzero(self._answered != OPEN)
        unsettled = np.count_nonzero(self._strategy.clusters == OPEN)
        rounds = max(1, pace.rounds_left - (self._options.max_error is not None))
        return math.ceil(asked * ((1 + unsettled / asked) ** (1 / rounds) - 1))

    def _left_to_check(self) -> Rows:
        if self._check is None:
            return np.empty(0, dtype=np.intp)
        return self._check.remaining(self._answered)
