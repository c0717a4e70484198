"""Recovery with no assumption: learn while that pays, then check, and learn from what is caught.

Invariants:

1. A step is planned from the answers before it, and stays the plan until it is answered.
2. Its clocks come from a random stream named by the set of rows answered so far. No earlier
   recovery, even with this seed, has asked a row because of that stream and left the set the same.
3. The j-th martingale has the share `_share_of_delta(j)` of δ, and the shares add up to 1.
"""

from hashlib import sha256
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._course import Outlook, Pace, Stream, random_stream
from .._options import Options
from .._types import OPEN, Clusters, Floats, Rows
from ._beliefs import Beliefs
from ._evidence import Evidence, Standing
from ._forecast import forecast
from ._planning import Planner, Step
from ._threads import one_thread

_FIRST_SHARE = 0.95


def _share_of_delta(attempt: int) -> float:
    return (1 - _FIRST_SHARE) / (attempt * (attempt + 1)) if attempt else _FIRST_SHARE


class Certified:
    """The `Course` that works on any data. It always ends, at worst by asking about every row."""

    @one_thread()
    def __init__(
        self, points: NDArray[np.floating[Any]], answered: Clusters, options: Options, seed: int
    ) -> None:
        self._answered = answered
        self._options = options
        self._seed = seed
        self._allowed = options.allowed_wrong(len(points))
        tolerance = (self._allowed + 1) / len(points)
        self._beliefs = Beliefs(points, answered, options.model, tolerance, seed)
        self._attempt = 0
        self._evidence = self._fresh_evidence(0)
        self._standing = self._evidence.standing()
        self._best: Standing | None = None
        self._proposal: tuple[Pace, Step] | None = None
        self._step: Step | None = None
        self._heard: list[Rows] = []  # since the step began

    @property
    def complete(self) -> bool:
        if self._beliefs.blank:
            return OPEN not in self._answered
        return self._standing.most_wrong() <= self._allowed

    def next_rows(self, pace: Pace) -> Rows:
        rows = self._planned(pace).rows
        return np.extract(self._answered[rows] == OPEN, rows)

    def implied(self, rows: Rows) -> Clusters:
        return np.full(len(rows), OPEN)

    @one_thread()
    def remoteness(self, rows: Rows) -> Floats:
        return self._beliefs.remoteness(rows)

    def prepare(self, pace: Pace) -> None:
        if self._step is None and not self.complete:
            self._step = self._planned(pace)
            if self._step.afresh:
                self._attempt += 1
                self._evidence = self._fresh_evidence(self._attempt)

    @one_thread()
    def learn(self, rows: Rows) -> None:
        self._heard.append(rows)
        self._proposal = None
        heard, wager = np.concatenate(self._heard), self._step.wager if self._step else None
        self._standing = self._evidence.standing(wager)
        if wager and (not self._best or self._standing.most_wrong() <= self._best.most_wrong()):
            self._best = self._standing
        if self._step and not self._step.is_over(self._answered, len(heard)):
            return
        self._step, self._heard = None, []  # first, so that no interruption can add a wager twice
        if wager:
            self._evidence.add(wager)
        if not self.complete:
            self._beliefs.update(heard, checked=wager is not None)

    @one_thread()
    def outcome(self) -> tuple[Clusters, float | None]:
        total, unasked = len(self._answered), int(np.count_nonzero(self._answered == OPEN))
        if self.complete and unasked <= self._allowed:
            return self._beliefs.everywhere(), self._options.max_error
        if self.complete:
            return self._standing.labels, self._options.max_error
        if self._best and (wrong := self._best.most_wrong()) < unasked:
            return self._best.labels, wrong / total
        return self._beliefs.everywhere(), None if self._beliefs.blank else unasked / total

    @one_thread()
    def doubts(self, clusters: Clusters) -> Floats:
        return np.where(clusters < 0, np.nan, self._beliefs.doubts_about(clusters))

    @one_thread()
    def unresolved(self) -> float:
        unasked, beliefs = int(np.count_nonzero(self._answered == OPEN)), self._beliefs
        sample = np.extract(self._answered[beliefs.sample] == OPEN, beliefs.sample)
        if beliefs.blank or not sample.size:
            return unasked
        return unasked * float(beliefs.doubts(sample).mean())

    @one_thread()
    def outlook(self, pace: Pace) -> Outlook:
        asked = int(np.count_nonzero(self._answered != OPEN))
        if self.complete:
            return Outlook(len(self._answered), checking=False, queries_left=0)
        checking = self._planned(pace).wager is not None
        if (beliefs := self._beliefs).blank:
            return Outlook(asked, checking)
        doubts, wrong = beliefs.doubts(beliefs.sample), self._allowed + 1
        standings = self._standing, self._fresh_evidence(self._attempt + 1).standing()
        standing = min(standings, key=lambda standing: standing.need(wrong))
        left, errors, affordable = forecast(
            doubts, beliefs.power, standing, asked, wrong, pace.room
        )
        if affordable and self._best:
            affordable = min(affordable, self._best.most_wrong())
        return Outlook(
            asked, checking, left, errors, affordable and affordable / len(self._answered)
        )

    @one_thread()
    def _planned(self, pace: Pace) -> Step:
        if self._step:
            return self._step
        if self._proposal is None or self._proposal[0] != pace:
            name = sha256(np.packbits(self._answered != OPEN).tobytes()).digest()
            rng = random_stream(self._seed, Stream.PLANNING, int.from_bytes(name))
            spare = self._fresh_evidence(self._attempt + 1)
            planner = Planner(self._beliefs, self._answered, self._allowed + 1, pace, rng)
            self._proposal = pace, planner.plan(self._evidence, spare)
        return self._proposal[1]

    def _fresh_evidence(self, attempt: int) -> Evidence:
        return Evidence(self._answered, (1 - self._options.confidence) * _share_of_delta(attempt))
