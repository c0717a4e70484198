"""The loop that every recovery runs, as a state machine that does no I/O.

Invariants:

1. No row is asked twice, and no more are asked than the limit allows.
2. The state is a function of the inputs, the seed and the `tell` calls. Telling a new machine the
   recorded rounds therefore resumes a recovery without picking again.
3. An answer is kept before anything is inferred from it, so no error loses one.
"""

import secrets
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from oraclust.errors import AssumptionViolated, BudgetExhausted, OraclustError

from ._answers import Answers, read_known, read_reply
from ._course import Course, Pace
from ._exact import Exact
from ._guarantee import Guarantee
from ._options import Options, whole_number
from ._points import as_points
from ._questions import Labels
from ._result import Origin, Progress, Result, Usage
from ._strategy import Assumption, Certificate, Contradiction
from ._types import CANNOT_SAY, OPEN, Label, Rows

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
        model: Any = None,
        max_error: float | None = 0.01,
        confidence: float = 0.95,
        known: Mapping[int, Label | None] | None = None,
        batch_size: int | None = None,
        target_rounds: int | None = None,
        max_queries: int | None = None,
        seed: int | None = None,
    ) -> None:
        self._options = Options(assume, model, max_error, confidence, batch_size, target_rounds)
        self._limit = whole_number("max_queries", max_queries)
        seed = whole_number("seed", seed)
        self._seed = secrets.randbits(63) if seed is None else seed
        self._points = as_points(X)
        self._answers = Answers(len(self._points))
        in_hand = read_known(known, len(self._points))
        self._certificate: Callable[[int], Certificate] | None = None
        self._course = self._set_course()
        self._contradiction: Contradiction | None = None
        self._queries = self._rounds = 0
        self._learn(self._answers.add(in_hand))

    def ask(self) -> Labels | None:
        """Return the next round's questions, or `None` when the recovery is complete.

        Until `tell` is called, asking again returns the same questions.

        Raises:
            AssumptionViolated: The answers so far contradict the assumption.
            BudgetExhausted: One more question would pass the limit.
        """
        self._raise_if_contradicted()
        if self._course.complete:
            return None
        if (pace := self._pace()).room == 0:
            raise self._with_partial(self._exhaustion())
        return Labels(self._course.next_rows(pace)[: pace.batch_size][: pace.room], pace.room)

    def tell(self, questions: Labels, answers: Iterable[Label | None]) -> None:
        """Take in one round: for each row a string or an integer, or `None` for "cannot say".

        Raises:
            InvalidAnswer: Some answers are unusable. The others are kept.
            AssumptionViolated: The answers contradict the assumption.
        """
        usable, fault = read_reply(np.asarray(questions.rows), answers)
        usable = read_known(usable, len(self._points))
        if usable.keys() - self._answers.by_row.keys():
            try:
                self._course.prepare(self._pace(questions.room))
            finally:
                rows = self._answers.add(usable)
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
        outlook = self._course.outlook(self._pace())._asdict()
        return Progress(self._queries, self._rounds, total=len(self._points), **outlook)

    def result(self) -> Result:
        """Return the labels so far, with a guarantee that claims no more than was shown."""
        answered, options = self._answers.clusters, self._options
        inferred, shown = (answered, None) if self._contradiction else self._course.outcome()
        clusters = np.where(answered == OPEN, inferred, answered)
        unasked = Origin.IMPLIED if options.assume else Origin.PREDICTED
        origins = np.array([Origin.UNKNOWN, unasked, Origin.ASKED], dtype=object)
        return Result(
            labels=self._answers.labels(clusters),
            origin=origins[np.select([answered >= 0, clusters >= 0], [2, 1])],
            guarantee=Guarantee(
                None if self._contradiction else options.assume,
                max_error=shown,
                confidence=None if shown is None else options.confidence,
                unlabelled=int(np.count_nonzero(clusters < 0)),
                cannot_say=int(np.count_nonzero(clusters == CANNOT_SAY)),
            ),
            usage=Usage(self._queries, self._rounds),
            answers=dict(self._answers.by_row),
            seed=self._seed,
            _points=self._points,
            _model=options.model,
            _certificate=self._certificate,
        )

    def _set_course(self) -> Course:
        answered, options = self._answers.clusters, self._options
        if options.assume is not None:
            strategy = options.assume.strategy(self._points)
            self._certificate = strategy.certificate
            return Exact(strategy, answered, options, self._seed)
        from ._certified import Certified  # scikit-learn is slow to import

        return Certified(self._points, answered, options, self._seed)

    def _pace(self, room: int | None = None) -> Pace:
        if room is None and self._limit is not None:
            room = max(0, self._limit - self._queries)
        rounds = self._options.target_rounds
        return Pace(room, self._options.batch_size, rounds and max(1, rounds - self._rounds))

    def _learn(self, rows: Rows) -> None:
        if self._contradiction is None:
            try:
                self._course.learn(rows)
            except Contradiction as contradiction:
                self._contradiction = contradiction

    def _with_partial(self, error: OraclustError) -> OraclustError:
        error.partial = self.result()
        return error

    def _exhaustion(self) -> BudgetExhausted:
        progress = self.progress()
        if progress.queries_left is None:
            lacking = (
                f"{progress.total - progress.settled:,} of {progress.total:,} rows have no label"
            )
        else:
            lacking = f"the goal needs about {progress.queries_left:,} more"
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
