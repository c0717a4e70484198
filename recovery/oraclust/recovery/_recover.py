"""The library's front door."""

from collections.abc import Callable, Iterable
from typing import Any

from oraclust.errors import InvalidInput

from ._drivers import OnProgress, drive
from ._machine import Recovery
from ._questions import SameCluster
from ._result import Result
from ._strategy import Assumption
from ._types import Known, Label, PointsLike, Rows


def recover(
    X: PointsLike,
    ask: Callable[[Rows], Iterable[Label | None]] | SameCluster,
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
    on_progress: OnProgress | None = None,
) -> Result:
    """Label every row of `X` by asking about few of them.

    Args:
        X: An n × m array, data frame or sparse matrix. It may have categories and missing values,
            except under an assumption. Some assumptions take any objects.
        ask: Takes an array of row numbers and returns, for each, a string or an integer, or `None`
            for "cannot say". It is never called twice for one row. Or `SameCluster(function)`.
        assume: What the clusters are like, such as `HullMargin(0.2)`. If it holds, every label is
            right. By default nothing is assumed, and a model predicts the unasked rows.
        model: Without `assume`, a scikit-learn classifier in place of the built-in ones.
        max_error: On any data, the chance that more than this share of the rows gets a wrong label
            is at most 1 − `confidence`. With `assume`, `None` skips the check that shows this.
        confidence: See `max_error`.
        known: The oracle's answers already in hand, by row. Never pass predictions.
        batch_size: Questions per round, for an oracle whose cost is the wait. By default, rounds
            are sized for few queries.
        target_rounds: In place of `batch_size`: size the rounds to finish within this many.
        max_queries: The most rows to ask about. If `max_error` is beyond it, the partial result has
            the tightest bound that it could show.
        seed: Fixes the random choices. By default one is drawn, and recorded in the result.
        on_progress: Called with a `Progress` after each round.

    Raises:
        InvalidInput: An argument is bad. Nothing was asked.
        AssumptionViolated: The answers contradict `assume`.
        BudgetExhausted: One more question would pass `max_queries`.
        SourceFailed: `ask` raised an exception, or returned something unusable.

    The last three carry the result so far as `.partial`.

    >>> from oraclust.recovery import HullMargin, datasets
    >>> X, truth = datasets.ellipsoids(100_000, seed=0)
    >>> result = recover(X, lambda rows: truth[rows], assume=HullMargin(0.2), max_error=None)
    >>> bool((result.labels == truth).all()), result.usage.queries < 25
    (True, True)
    """
    oracle = ask.ask if isinstance(ask, SameCluster) else ask
    if not callable(oracle):
        raise InvalidInput(f"ask must be a function from row numbers to labels, not {ask!r:.80}")
    machine = Recovery(
        X,
        assume=assume,
        model=model,
        max_error=max_error,
        confidence=confidence,
        known=known,
        batch_size=batch_size,
        target_rounds=target_rounds,
        max_queries=max_queries,
        seed=seed,
        pairs=isinstance(ask, SameCluster),
    )
    # The oracle gets a copy: if it sorted the rows in place, answers would change rows unseen.
    return drive(machine, lambda questions: oracle(questions.rows.copy()), on_progress)
