"""The loop that every clustering of arms runs, as a state machine that does no I/O.

Invariants:

1. No more pulls are asked for than the limit allows, and the limit shapes no round.
2. The state is a function of the options, the seed and the `tell` calls. A plan takes in any round,
   asked for or not, so telling a new machine the recorded rounds resumes a clustering.
3. A round is kept before anything is inferred from it, so no error loses one.
"""

import secrets
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from oraclust.errors import BudgetExhausted, InvalidInput, OraclustError

from .._course import Stream, random_stream
from .._options import required_count, whole_number
from .._questions import Pulls
from .._result import Origin, Progress, Usage
from .._types import OPEN, Floats, in_order_of_appearance
from ._options import ArmOptions
from ._replies import read_means, read_pulls
from ._result import ArmGuarantee, ArmResult
from ._runner import Runner

_MOST_PULLS = 10**15  # floating-point numbers still count so far exactly


class ArmClustering:
    """A clustering for callers who own the loop. The arguments are those of `cluster_arms`.

    >>> from oraclust.recovery import datasets
    >>> means, truth = datasets.arms(60, d=10, k=3, gap=3, seed=0)
    >>> pull = datasets.gaussian_pulls(means, seed=0)
    >>> clustering = ArmClustering(60, k=3, sigma=1, max_queries=1000, seed=0)
    >>> while (questions := clustering.ask()) is not None:
    ...     clustering.tell(questions, pull(questions.arms, questions.counts))
    >>> bool((clustering.result().labels == truth).all())
    True
    """

    def __init__(
        self,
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
    ) -> None:
        self._options = ArmOptions(k, sigma, confidence, method, min_gap, min_group)
        self._n_arms = required_count("n_arms", n_arms)
        seed = whole_number("seed", seed)
        self._seed = secrets.randbits(63) if seed is None else seed
        self._answers: list[tuple[Pulls, Floats]] = []
        self._queries = self._rounds = 0
        self._runner: Runner | None = None
        self.allow(whole_number("max_queries", max_queries))
        try:
            rounds = [(questions, means) for questions, means in known]
        except (TypeError, ValueError):
            raise InvalidInput(f"known must be a result's answers, not {known!r:.200}") from None
        for questions, means in rounds:
            self._keep(read_pulls(questions, self._n_arms), means)

    def ask(self) -> Pulls | None:
        """Return the next round's pulls, or `None` when the clustering is complete.

        Until `tell` is called, asking again returns the same pulls.

        Raises:
            AssumptionViolated: The pulls so far contradict `k` or `sigma`.
            BudgetExhausted: The round would pass the limit.
        """
        if (wanted := self._unrefuted().wanted) is None:
            return None
        arms, counts = wanted
        if self._queries + counts.sum() > self._limit:
            raise self._with_partial(self._exhaustion(int(counts.sum())))
        return Pulls(arms.copy(), counts.astype(np.int64))

    def tell(self, questions: Pulls, answers: ArrayLike) -> None:
        """Take in one round: for each arm, the mean of that many fresh samples.

        Raises:
            InvalidAnswer: The means are unusable. The same round can be told again.
            AssumptionViolated: The pulls contradict `k` or `sigma`.
        """
        if not len(questions := read_pulls(questions, self._n_arms)):
            return
        try:
            self._keep(questions, answers)
        except OraclustError as error:
            raise self._with_partial(error) from None
        self._queries += int(questions.counts.sum())
        self._rounds += 1
        self._unrefuted()

    def allow(self, queries: int | None) -> None:
        """Replace the limit: allow this many further pulls, or with `min_gap` any for `None`."""
        queries = whole_number("queries", queries)
        self._options.check_fit(self._n_arms, limited=queries is not None)
        self._limit = _MOST_PULLS if queries is None else min(self._queries + queries, _MOST_PULLS)

    def progress(self) -> Progress:
        """Return how far the clustering has come."""
        runner = self._current()
        settled, checking = 0, False
        if trial := runner.trial:
            settled, checking = trial.settled, trial.inspecting and not runner.complete
        return Progress(self._queries, self._rounds, settled, self._n_arms, checking)

    def result(self) -> ArmResult:
        """Return the labels so far, with a guarantee that claims no more than was shown."""
        runner, options = self._current(), self._options
        labels, pulls, means = runner.outcome()
        labels = in_order_of_appearance(labels)
        weights = (labels == np.arange(labels.max() + 1)[:, None]) * pulls
        guarantee, origin = ArmGuarantee(str(options)), Origin.PREDICTED
        if runner.complete:
            guarantee = ArmGuarantee(str(options), 0.0, options.confidence, options.min_gap)
            origin = Origin.IMPLIED
        return ArmResult(
            labels=np.where(labels == OPEN, np.array(None), labels) if OPEN in labels else labels,
            origin=np.array([origin, Origin.UNKNOWN], dtype=object)[(labels == OPEN).astype(int)],
            centers=weights @ means / weights.sum(axis=1, keepdims=True),
            pulls=pulls.astype(np.int64),
            guarantee=guarantee,
            usage=Usage(self._queries, self._rounds),
            answers=list(self._answers),
            seed=self._seed,
        )

    def _keep(self, questions: Pulls, answers: ArrayLike) -> None:
        dimension = self._answers[0][1].shape[1] if self._answers else None
        means = read_means(questions, answers, dimension, self._options.sigma)
        self._answers.append((questions, means))

    def _current(self) -> Runner:
        """Return a runner that has heard every round. One that was interrupted is made anew."""
        runner, self._runner = self._runner, None
        runner = runner or Runner(
            self._options, self._n_arms, random_stream(self._seed, Stream.PICKING)
        )
        for questions, means in self._answers[runner.heard :]:
            runner.hear(questions, means)
        self._runner = runner
        return runner

    def _unrefuted(self) -> Runner:
        if (runner := self._current()).violation:
            raise self._with_partial(runner.violation)
        return runner

    def _with_partial(self, error: OraclustError) -> OraclustError:
        error.partial = self.result()
        return error

    def _exhaustion(self, needed: int) -> BudgetExhausted:
        trial, k = self._current().trial, self._options.k
        state = f"Of {self._n_arms:,} arms, {trial.settled if trial else 0:,} are settled"
        if trial and 0 < len(trial.representatives) < k:
            state = (
                f"Of k = {k} groups, only {len(trial.representatives)} showed: k may be too large"
            )
        return BudgetExhausted(
            f"the budget ran out after {self._queries:,} pulls, and the next round has {needed:,}. "
            f"{state}. Raise the limit to go on from the pulls in hand."
        )
