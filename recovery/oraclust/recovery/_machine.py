"""The loop that every recovery runs, as a state machine that does no I/O.

Invariants:

1. No row is asked twice, and no more are asked than the limit allows.
2. The state is a function of the inputs, the seed and the `tell` calls. Telling a new machine the
   recorded rounds therefore resumes a recovery without picking again.
3. The spot check is drawn when the labels are final, from a random stream of its own and from the
   rows unasked at that moment. Earlier answers are never evidence.
4. An answer is kept before anything is inferred from it, so no error loses one.
"""

import secrets
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from oraclust.errors import AssumptionViolated, BudgetExhausted, OraclustError

from ._answers import Answers, read_known, read_reply
from ._check import SpotCheck
from ._guarantee import Guarantee
from ._options import Options, whole_number
from ._points import as_points
from ._questions import Labels
from ._result import Origin, Progress, Result, Usage
from ._strategy import Assumption, Contradiction
from ._types import CANNOT_SAY, OPEN, Label, Rows

_PICKING, _CHECKING = 0, 1  # independent random streams under one seed
_ROWS_IN_A_MESSAGE = 20


class Recovery:
    """A recovery for callers who own the loop. The arguments are those of `recover`.

    >>> from oraclust.recovery import HullMargin, datasets
    >>> X, truth = datasets.ellipsoids(1000, seed=0)
    >>> recovery = Recovery(X, assume=HullMargin(0.2))
    >>> while (questions := recovery.ask()) is not None:
    ...     recovery.tell(questions, truth[questions.rows])
    >>> bool((recovery.result().labels == truth).all())
    True
    """

    def __init__(
        self,
        X: ArrayLike,
        *,
        assume: Assumption | None = None,
        max_error: float | None = 0.01,
        confidence: float = 0.95,
        known: Mapping[int, Label | None] | None = None,
        batch_size: int | None = None,
        max_queries: int | None = None,
        seed: int | None = None,
    ) -> None:
        self._options = Options.checked(assume, max_error, confidence, batch_size)
        self._limit = whole_number("max_queries", max_queries)
        seed = whole_number("seed", seed)
        self._seed = secrets.randbits(63) if seed is None else seed
        points = as_points(X)
        self._answers = Answers(len(points))
        self._strategy = self._options.assume.strategy(points)
        self._check: SpotCheck | None = None
        self._contradiction: Contradiction | None = None
        self._queries = self._rounds = 0
        self._learn(self._answers.add(read_known(known, len(points))))

    def ask(self) -> Labels | None:
        """Return the next round's questions, or `None` when the recovery is complete.

        Until `tell` is called, asking again returns the same questions.

        Raises:
            AssumptionViolated: The answers so far contradict the assumption.
            BudgetExhausted: One more question would pass the limit.
        """
        self._raise_if_contradicted()
        if self._strategy.worth_checking and not self._left_to_check().size:
            return None
        room = len(self._answers.clusters) if self._limit is None else self._limit - self._queries
        if room <= 0:
            raise self._with_partial(self._exhaustion())
        batch_size = self._options.batch_size
        if self._strategy.worth_checking:
            return Labels(self._left_to_check()[: min(batch_size or room, room)])
        count = min(batch_size or self._strategy.round_size(), room)
        return Labels(self._strategy.pick(count, self._random(_PICKING, self._rounds)))

    def tell(self, questions: Labels, answers: Iterable[Label | None]) -> None:
        """Take in one round: for each row a string or an integer, or `None` for "cannot say".

        Raises:
            InvalidAnswer: Some answers are unusable. The others are kept.
            AssumptionViolated: The answers contradict the assumption.
        """
        usable, fault = read_reply(np.asarray(questions.rows), answers)
        rows = self._answers.add(read_known(usable, len(self._answers.clusters)))
        if rows.size:
            self._queries += len(rows)
            self._rounds += 1
            self._learn(rows)
        self._raise_if_contradicted()
        if fault:
            raise self._with_partial(fault)

    def allow(self, queries: int | None) -> None:
        """Replace the limit: allow this many further queries, or any number for `None`."""
        queries = whole_number("queries", queries)
        self._limit = None if queries is None else self._queries + queries

    def progress(self) -> Progress:
        """Return how far the recovery has come."""
        clusters = self._strategy.clusters
        settled = int(np.count_nonzero(clusters != OPEN))
        checking = bool(self._left_to_check().size)
        return Progress(self._queries, self._rounds, settled, len(clusters), checking)

    def result(self) -> Result:
        """Return the labels so far, with a guarantee that claims no more than was shown."""
        answered = self._answers.clusters
        assumption = None if self._contradiction else self._options.assume
        inferred = answered if assumption is None else self._strategy.clusters
        clusters = np.where(answered == OPEN, inferred, answered)
        shown = self._check.shown(answered) if self._check and assumption else None
        origins = np.array([Origin.UNKNOWN, Origin.IMPLIED, Origin.ASKED], dtype=object)
        return Result(
            labels=self._answers.labels(clusters),
            origin=origins[np.select([answered >= 0, clusters >= 0], [2, 1])],
            guarantee=Guarantee(
                assumption,
                max_error=shown,
                confidence=None if shown is None else self._options.confidence,
                unlabelled=int(np.count_nonzero(clusters < 0)),
                cannot_say=int(np.count_nonzero(clusters == CANNOT_SAY)),
            ),
            usage=Usage(self._queries, self._rounds),
            answers=dict(self._answers.by_row),
            seed=self._seed,
            _certificate=self._strategy.certificate,
        )

    def _learn(self, rows: Rows) -> None:
        if self._contradiction:
            return
        answered = self._answers.clusters
        try:
            self._strategy.learn(rows, answered[rows])
        except Contradiction as contradiction:
            self._contradiction = contradiction
            return
        max_error, confidence = self._options.max_error, self._options.confidence
        if self._check is None and max_error is not None and self._strategy.worth_checking:
            self._check = SpotCheck(answered, max_error, confidence, self._random(_CHECKING))

    def _left_to_check(self) -> Rows:
        if self._check is None:
            return np.empty(0, dtype=np.intp)
        return self._check.remaining(self._answers.clusters)

    def _random(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self._seed, spawn_key=stream))

    def _with_partial(self, error: OraclustError) -> OraclustError:
        error.partial = self.result()
        return error

    def _exhaustion(self) -> BudgetExhausted:
        progress = self.progress()
        lacking = (
            f"the spot check needs {len(self._left_to_check()):,} more"
            if progress.checking
            else f"{progress.total - progress.settled:,} of {progress.total:,} rows have no label"
        )
        return BudgetExhausted(
            f"the budget ran out after {self._queries:,} queries, and {lacking}. "
            "Raise the limit and go on from the answers in hand."
        )

    def _raise_if_contradicted(self) -> None:
        if (contradiction := self._contradiction) is None:
            return
        row = contradiction.row
        grounds = np.flatnonzero(np.isin(self._answers.clusters, contradiction.clusters))
        witness = [row, *grounds[grounds != row].tolist()]
        shown = ", ".join(map(str, witness[:_ROWS_IN_A_MESSAGE]))
        if (hidden := len(witness) - _ROWS_IN_A_MESSAGE) > 0:
            shown += f" and {hidden:,} more"
        first, second = map(self._answers.label, contradiction.clusters)
        violation = AssumptionViolated(
            f"{self._options.assume} does not hold: it puts row {row} in both {first!r} and "
            f"{second!r} (witness rows: {shown}). To go on, assume a smaller margin. A server "
            "reuses its answers in a new run; `recover` takes them as known=error.partial.answers.",
            witness,
        )
        raise self._with_partial(violation)
