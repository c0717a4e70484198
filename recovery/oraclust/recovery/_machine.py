"""The loop that every recovery runs, as a state machine that does no I/O.

Invariants:

1. No question is asked twice, and no more are asked than the limit allows.
2. The state is a function of the inputs, the seed and the `tell` calls. Telling a new machine the
   recorded rounds therefore resumes a recovery without picking again.
3. An answer is kept before anything is inferred from it, so no error loses one.
"""

import secrets
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oraclust.errors import AssumptionViolated, BudgetExhausted, InvalidInput, OraclustError

from ._answers import Answers, read_known, read_reply, read_verdicts
from ._course import Course, Pace, Stream, random_stream
from ._exact import Exact
from ._features import Features
from ._guarantee import Guarantee
from ._options import Options, whole_number
from ._pairs import Verdicts
from ._points import Axes
from ._questions import Labels, Pairs, Questions
from ._result import Milestone, Origin, Progress, Result, Usage
from ._strategy import Assumption, Certificate, Contradiction, Problem
from ._types import CANNOT_SAY, OPEN, Known, Label, Pair, PointsLike, Rows
from ._violations import disproof, intransitivity


class Recovery:
    """A recovery for callers who own the loop. The arguments are those of `recover`.

    With `pairs`, it asks `Pairs` in place of `Labels`.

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
        X: PointsLike,
        *,
        assume: Assumption | None = None,
        model: Any = None,
        max_error: float | None = 0.01,
        confidence: float = 0.95,
        known: Known | None = None,
        batch_size: int | None = None,
        target_rounds: int | None = None,
        max_queries: int | None = None,
        seed: int | None = None,
        pairs: bool = False,
    ) -> None:
        self._options = Options(assume, model, max_error, confidence, batch_size, target_rounds)
        self._limit = whole_number("max_queries", max_queries)
        seed = whole_number("seed", seed)
        self._seed = secrets.randbits(63) if seed is None else seed
        self._points, self._encoding = _encoded(self._options.points(X))
        self._axes = Axes.of(X)
        self._answers = Answers(len(self._points))
        known = read_known(known, len(self._points))
        in_hand = {key: label for key, label in known.items() if isinstance(key, int)}
        verdicts: dict[Pair, Any] = {key: known[key] for key in known if key not in in_hand}
        self._certificate: Callable[[int], Certificate] | None = None
        self._course = self._set_course()
        self._violation: AssumptionViolated | None = None
        self._queries = self._rounds = self._picks = self._labels_bought = 0
        self._history: list[Milestone] = []
        self._verdicts = Verdicts(self._answers) if pairs else None
        if pairs and assume and not set(assume.named_labels()) <= set(in_hand.values()):
            raise InvalidInput(
                "a same-cluster oracle names no labels, so known= must give a row for each of "
                f"{list(assume.named_labels())!r:.200}"
            )
        rows = self._answers.add(in_hand)
        if pairs or verdicts:
            rows = np.append(rows, self._hear(verdicts))
        self._learn(rows)

    def ask(self) -> Questions | None:
        """Return the next round's questions, or `None` when the recovery is complete.

        Until `tell` is called, asking again returns the same questions.

        Raises:
            AssumptionViolated: The answers so far contradict the assumption.
            BudgetExhausted: One more question would pass the limit.
        """
        self._raise_if_violated()
        if not (rows := self._half_resolved()).size and self._course.complete:
            return None
        if (room := self._room()) == 0:
            raise self._with_partial(self._exhaustion())
        size = self._options.batch_size
        rows = (rows if rows.size else self._course.next_rows(self._pace(room)))[:size][:room]
        if self._verdicts is None:
            return Labels(rows, room)
        return Pairs(self._verdicts.questions(rows, self._course.remoteness)[:size][:room], room)

    def tell(self, questions: Questions, answers: Iterable[Label | None]) -> None:
        """Take in one round: a string or an integer for each row, True or False for each pair, or
        `None` for "cannot say".

        Raises:
            InvalidAnswer: Some answers are unusable. The others are kept.
            AssumptionViolated: The answers contradict the assumption.
        """
        asked, total = np.asarray(questions.rows), len(self._points)
        if isinstance(questions, Pairs):
            verdicts, fault = read_verdicts(asked, answers, total)
            news = self._pair_oracle().news(verdicts)
            self._take_in(len(news), partial(self._hear, news), questions.room)
        else:
            labels, fault = read_reply(asked, answers)
            labels = read_known(labels, total)
            count = len(labels.keys() - self._answers.by_row.keys())
            self._take_in(count, partial(self._answers.add, labels), questions.room)
        self._raise_if_violated()
        if fault:
            raise self._with_partial(fault)

    def allow(self, queries: int | None) -> None:
        """Replace the limit: allow this many further queries, or any number for `None`."""
        queries = whole_number("queries", queries)
        self._limit = None if queries is None else self._queries + queries

    def progress(self) -> Progress:
        """Return how far the recovery has come."""
        outlook = self._course.outlook(self._pace(self._room()))._asdict()
        if outlook["queries_left"]:
            outlook["queries_left"] = round(outlook["queries_left"] * self._queries_per_label())
        return Progress(self._queries, self._rounds, total=len(self._points), **outlook)

    def result(self) -> Result:
        """Return the labels so far, with a guarantee that claims no more than was shown."""
        answered, options = self._answers.clusters, self._options
        inferred, shown = (answered, None) if self._violation else self._course.outcome()
        clusters = np.where(answered == OPEN, inferred, answered)
        unasked = Origin.IMPLIED if options.assume else Origin.PREDICTED
        origins = np.array([Origin.UNKNOWN, unasked, Origin.ASKED], dtype=object)
        answers = dict[Any, Label | None](self._answers.by_row)
        if self._verdicts and (self._violation or not self._course.complete):
            answers |= self._verdicts.pending()
        return Result(
            labels=self._answers.labels(clusters),
            origin=origins[np.select([answered >= 0, clusters >= 0], [2, 1])],
            guarantee=Guarantee(
                None if self._violation else options.assume,
                max_error=shown,
                confidence=None if shown is None else options.confidence,
                unlabelled=int(np.count_nonzero(clusters < 0)),
                cannot_say=int(np.count_nonzero(clusters == CANNOT_SAY)),
            ),
            usage=Usage(self._queries, self._rounds),
            answers=answers,
            seed=self._seed,
            doubts=np.where(answered == OPEN, self._course.doubts(clusters), 0),
            history=tuple(self._history),
            points=self._points,
            axes=self._axes,
            _encoding=self._encoding,
            _model=options.model,
            _certificate=self._certificate,
        )

    def _set_course(self) -> Course:
        answered, options = self._answers.clusters, self._options
        if options.assume is not None:
            rng = random_stream(self._seed, Stream.INFERRING)
            problem = Problem(self._points, self._answers.names.__getitem__, rng)
            strategy = options.assume.strategy(problem)
            self._certificate = strategy.certificate
            return Exact(strategy, answered, options, self._seed)
        from ._certified import Certified  # scikit-learn is slow to import

        return Certified(self._points, answered, options, self._seed)

    def _room(self) -> int | None:
        return None if self._limit is None else max(0, self._limit - self._queries)

    def _pace(self, room: int | None) -> Pace:
        """Return the pace in labels, which is how a course counts."""
        labels = room and max(1, int(room / self._queries_per_label()))
        rounds = self._options.target_rounds
        return Pace(labels, self._options.batch_size, rounds and max(1, rounds - self._picks))

    def _queries_per_label(self) -> float:
        return max(1, self._queries / max(1, self._labels_bought))

    def _take_in(self, queries: int, keep: Callable[[], Rows], room: int | None) -> None:
        if not queries:
            return
        try:
            follow_up = self._half_resolved().size > 0
            self._course.prepare(self._pace(self._room() if room is None else room))
        finally:
            rows = keep()
        self._queries += queries
        self._labels_bought += len(rows)
        self._rounds += 1
        self._picks += not follow_up
        if rows.size:
            self._learn(rows)
        self._history.append(Milestone(self._queries, self._course.unresolved()))

    def _pair_oracle(self) -> Verdicts:
        if self._verdicts is None:
            raise InvalidInput("verdicts on pairs need a same-cluster oracle")
        return self._verdicts

    def _hear(self, verdicts: Mapping[Pair, bool | None]) -> Rows:
        rows = self._pair_oracle().add(verdicts)
        if chain := self._pair_oracle().breach([*rows.tolist(), *(row for row, _ in verdicts)]):
            self._violation = self._violation or intransitivity(chain)
        return rows

    def _half_resolved(self) -> Rows:
        """Return the rows with some verdicts and no label, if those verdicts still matter."""
        if not (ruled_out := self._verdicts.ruled_out() if self._verdicts else {}):
            return np.empty(0, dtype=np.intp)
        rows = np.array(list(ruled_out), dtype=np.intp)
        implied = zip(rows.tolist(), self._course.implied(rows).tolist(), strict=True)
        wanted = not self._course.complete
        return rows[[c in ruled_out[row] or (wanted and c == OPEN) for row, c in implied]]

    def _learn(self, rows: Rows) -> None:
        if self._violation is None:
            try:
                self._course.learn(rows)
            except Contradiction as contradiction:
                self._violation = disproof(self._options.assume, contradiction, self._answers)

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

    def _raise_if_violated(self) -> None:
        if self._violation:
            raise self._with_partial(self._violation)


def _encoded(points: NDArray[Any] | Features) -> tuple[NDArray[Any], Callable[[Any], Any] | None]:
    if not isinstance(points, Features):
        return points, None
    from ._certified import one_thread  # scikit-learn is slow to import
    from ._learning import Encoding

    with one_thread():
        return (encoding := Encoding(points))(points), encoding
