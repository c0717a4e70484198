"""What the model makes of the open rows, and how far it is to be trusted."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._course import Stream, random_stream
from .._learning import (
    Committee,
    CustomModel,
    Guesses,
    Learner,
    Scout,
    Views,
    pick_unlike,
    squared_distances,
)
from .._types import OPEN, Clusters, Floats, Rows
from ._calibration import Calibration
from ._churn import Churn

_POOL = 7000  # rows sampled in each round, unless all are under twice as many
_SUSPECTS = 1500  # of the most doubtful rows, kept from one pool for the next
_STAGED_FROM, _STAGES = 60, (0.58, 0.76)  # a spell of churn apart
_EXPLORE, _EXPLORE_FROM = 0.15, 300  # the share of a round, once there are so many answers


class Beliefs:
    """The model's guesses, kept up to date with `answered`.

    Scoring every row in every round would be slow. While it learns, the model scores a fresh
    uniform `sample`, and the rows that were most doubtful before.
    """

    def __init__(
        self,
        points: NDArray[np.floating[Any]],
        answered: Clusters,
        model: object,
        tolerance: float,
        seed: int,
    ) -> None:
        rng = random_stream(seed, Stream.SETTING_UP)
        views = Views(points, rng)
        self._view = views.leading
        self.scout = Scout(views.leading)
        model_seed = int(rng.integers(2**31))
        self._new_learner: Callable[[], Learner] = (
            partial(Committee, views, self.scout.landmarks, model_seed)
            if model is None
            else partial(CustomModel, model, points, model_seed)
        )
        self._learner: Learner | None = self._new_learner()
        self.calibration = Calibration(tolerance)
        self._answered = answered
        self._seed = seed
        self._taught: Rows = np.empty(0, dtype=np.intp)
        self._guesses = Guesses(np.full(len(points), OPEN), np.zeros(len(points)))
        self._panel = rng.permutation(len(points))[: _POOL * (1 + (len(points) <= 2 * _POOL))]
        self._churn = Churn()
        self.power = 0.0
        self._pool = self.sample = self.scout.landmarks

    @property
    def blank(self) -> bool:
        """Whether the model has yet to see a label."""
        return not self._taught.size

    def update(self, rows: Rows, *, checked: bool) -> None:
        """Take in the answers for `rows`. If a check asked them and all agree, the model stands."""
        if self.blank and len(rows) >= _STAGED_FROM:
            # Answers in hand are taken in stages, to see how fast the model is still changing.
            shuffled = random_stream(self._seed, Stream.STAGING).permutation(rows)
            for stage in np.split(shuffled, [int(share * len(rows)) for share in _STAGES]):
                self._take_in(stage, checked)
        else:
            self._take_in(rows, checked)

    def _take_in(self, rows: Rows, checked: bool) -> None:
        truth, refit = self._answered[rows], True
        if not self.blank:
            guessed = self._guess(rows)
            wrong = (truth >= 0) & (truth != guessed.clusters)
            self.calibration.record(guessed.odds, wrong)
            refit = wrong.any() or not checked
        self._refill_pool()
        taught = np.append(self._taught, rows[truth >= 0])
        if not taught.size:
            return
        if refit:
            self._fit(taught)
        self._taught = taught
        if not checked:
            self._measure_churn()
        self.calibration.fit()

    def _fit(self, rows: Rows) -> Learner:
        # A fit that is interrupted leaves no learner, rather than half of one.
        learner, self._learner = self._learner or self._new_learner(), None
        learner.fit(rows, self._answered[rows])
        self._guesses.clusters[:] = OPEN
        self._learner = learner
        return learner

    def _refill_pool(self) -> None:
        doubted = self._open(self._pool)
        suspects = doubted[np.argsort(self._guesses.odds[doubted], kind="stable")[:_SUSPECTS]]
        open_rows = np.flatnonzero(self._answered == OPEN)
        if len(open_rows) <= 2 * _POOL:
            self.sample = self._pool = open_rows
            return
        rng = random_stream(self._seed, Stream.POOLING, len(open_rows))
        self.sample = rng.choice(open_rows, _POOL, replace=False)
        self._pool = np.unique(np.r_[self.sample, suspects, self._open(self.scout.landmarks)])

    def _measure_churn(self) -> None:
        guessed, answers = self._guess(self._panel), self._answered[self._panel]
        still_open = answers == OPEN
        labels = np.where(np.isin(self._panel, self._taught), answers, guessed.clusters)
        if (trend := self._churn.note(len(self._taught), labels)) and still_open.any():
            self.calibration.anchor(guessed.odds[still_open], trend.errors)
            self.power = trend.power

    def doubts(self, rows: Rows) -> Floats:
        """Return the chance that each row's guess is wrong."""
        return self.calibration.doubts(self._guess(rows).odds)

    def doubts_about(self, clusters: Clusters) -> Floats:
        """Like `doubts`, for the guesses that an earlier model may have made of all open rows."""
        agreed, doubts = self.everywhere() == clusters, self.calibration.doubts(self._guesses.odds)
        return np.where(agreed, doubts, np.maximum(doubts, 1 - doubts))

    def everywhere(self) -> Clusters:
        """Return a guess for each open row, and `OPEN` for the others.

        After an interrupted fit, there are only the guesses that were made before it.
        """
        open_rows = self._answered == OPEN
        if self._learner and not self.blank:
            self._guess(np.flatnonzero(open_rows))
        return np.where(open_rows, self._guesses.clusters, OPEN)

    def remoteness(self, rows: Rows) -> Floats:
        """Score by row and cluster. Those that the model has yet to see come last, by distance."""
        _, firsts = np.unique(self._answered, return_index=True)
        firsts = firsts[self._answered[firsts] >= 0]
        scores = squared_distances(self._view[rows], self._view[firsts]).astype(np.float64)
        if self._learner and not self.blank:
            logits = self._learner.logits(rows)
            scores[:, : logits.shape[1]] = logits.min() - logits - 1
        return scores

    def disputed(self) -> Rows:
        """Return rows of small, separate groups on which the model contradicts the group."""
        return self.scout.disputed(self._answered, self._guess(self.scout.watched).clusters)

    def pick(self, count: int, rng: np.random.Generator) -> Rows:
        """Return about `count` rows from which the model would learn most."""
        pool = self._pool
        if 4 * count > len(pool):
            pool = np.flatnonzero(self._answered == OPEN)
        # A few are drawn from where the errors are thought to be, to test that thought.
        doubts = self.doubts(self.sample)
        tests = min(int(_EXPLORE * count), len(doubts)) * (len(self._taught) > _EXPLORE_FROM)
        drawn = rng.choice(self.sample, tests, replace=False, p=doubts / doubts.sum())
        pool = np.setdiff1d(pool, drawn)
        return np.append(pick_unlike(self._view, pool, self.doubts(pool), count - tests), drawn)

    def _open(self, rows: Rows) -> Rows:
        return np.extract(self._answered[rows] == OPEN, rows)

    def _guess(self, rows: Rows) -> Guesses:
        learner = self._learner or self._fit(self._taught)
        clusters, odds = self._guesses
        new = rows[clusters[rows] == OPEN]
        clusters[new], odds[new] = learner.guess(new)
        return Guesses(clusters[rows], odds[rows])
