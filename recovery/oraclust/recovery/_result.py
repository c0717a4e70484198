"""What a recovery returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oraclust.errors import InvalidInput

from . import _notebook
from ._guarantee import Guarantee
from ._points import Axes, as_points
from ._strategy import Certificate
from ._types import Label


class Origin(StrEnum):
    """Where a row's label came from."""

    ASKED = "asked"
    """The oracle gave it."""
    IMPLIED = "implied"
    """It follows from the answers and the assumption."""
    PREDICTED = "predicted"
    """A model guessed it."""
    UNKNOWN = "unknown"
    """There is none: the oracle could not say, or the recovery ended early."""


@dataclass(frozen=True)
class Usage:
    """What a recovery cost. Through a server, all but `rounds` are the whole run's figures."""

    queries: int
    """Questions that reached the oracle."""
    rounds: int
    """Batches of questions, each of which waited for the one before."""
    cached: int = 0
    """Answers that a server gave from its cache, free."""
    cost: Decimal = Decimal(0)
    """Money that a server charged, in its currency."""


@dataclass(frozen=True)
class Progress:
    """How far a recovery has come. An estimate is `None` where there is none, and is no promise."""

    queries: int
    rounds: int
    settled: int
    """Rows whose labels are final."""
    total: int
    checking: bool
    """Whether the next round is a part of the check."""
    queries_left: int | None = None
    """An estimate of the further queries that `max_error` takes."""
    errors_left: float | None = None
    """An estimate of the number of wrong labels among the model's guesses."""
    affordable_error: float | None = None
    """Only if `max_error` looks beyond the budget: an estimate of the bound that is within it."""


class Milestone(NamedTuple):
    """Where a recovery stood after a round."""

    queries: int
    unresolved: float
    """Under an assumption, the rows with no label yet. Otherwise an estimate of the wrong ones."""


@dataclass(frozen=True)
class Explanation:
    """Why a row has its label.

    `rows` are those that imply it, and were labelled before it. Under a hull margin γ,
    `weights @ X[rows]` is the row's point, the weights add up to 1, and their absolute values to at
    most 1 + 2γ.
    """

    row: int
    label: Label | None
    origin: Origin
    rows: tuple[int, ...] = ()
    weights: tuple[float, ...] = ()
    reason: str = ""

    def __str__(self) -> str:
        if self.origin is Origin.UNKNOWN:
            return f"Row {self.row} has no label."
        if self.origin is Origin.ASKED:
            return f"Row {self.row} is {self.label!r}: the oracle said so."
        if self.origin is Origin.PREDICTED:
            return f"Row {self.row} is {self.label!r}: the model predicted it."
        return f"Row {self.row} is {self.label!r}: it is {self.reason}."


@dataclass(frozen=True, eq=False)
class Result:
    """A label for each row, and what is guaranteed about them.

    Attributes:
        labels: Shape (n,). The oracle's own values, and `None` where `origin` is `UNKNOWN`. The
            array holds integers if every row has an integer label, and objects otherwise.
        origin: Shape (n,), of `Origin`.
        guarantee: What was shown.
        usage: What it cost.
        answers: What the oracle said, by row. Pass it as `known=` to start from it. If a recovery
            by pairs ended early, it also has the verdicts that led to no label yet, by pair.
        seed: Pass it as `seed=` to repeat the recovery.
        doubts: Shape (n,). The model's own estimate of the chance that each label is wrong, on
            which no guarantee rests. It is 0 if asked or implied, and NaN if unasked and unknown.
        history: One for each round.
        points: The points as the algorithm saw them, with any categories and gaps encoded.
        axes: The index and the columns of `X`, if it was a data frame.
    """

    labels: NDArray[Any] = field(repr=False)
    origin: NDArray[np.object_] = field(repr=False)
    guarantee: Guarantee
    usage: Usage
    answers: dict[Any, Label | None] = field(repr=False)
    seed: int
    doubts: NDArray[np.float64] = field(repr=False)
    history: tuple[Milestone, ...] = field(repr=False)
    points: NDArray[Any] = field(repr=False)
    axes: Axes = field(repr=False)
    _encoding: Callable[[Any], Any] | None = field(repr=False)
    _model: Any = field(repr=False)
    _certificate: Callable[[int], Certificate] | None = field(repr=False)

    def to_frame(self) -> Any:
        """Return a pandas data frame of label, origin and doubt, on the index of `X`."""
        columns = {"label": self.labels, "origin": self.origin, "doubt": self.doubts}
        return _notebook.frame(columns, self.axes.rows)

    def _repr_html_(self) -> str:
        spent = self.usage.queries, self.usage.rounds
        return _notebook.summary(self.labels.tolist(), self.guarantee, *spent)

    def classifier(self) -> Any:
        """Return a scikit-learn classifier fitted to these labels, for points that arrive later.

        It is a copy of `model`, if there was one. Its predictions carry no guarantee: a new
        recovery, which starts from `answers`, gives them one.
        """
        from ._learning import after, fit_classifier  # scikit-learn is slow to import

        if not (labelled := np.flatnonzero(self.origin != Origin.UNKNOWN)).size:
            raise InvalidInput("no row has a label, so there is nothing to fit a classifier to")
        values = self.labels[labelled].tolist()
        labels, asked = np.array(values), self.origin == Origin.ASKED
        if labels.dtype == object or labels.tolist() != values:
            raise InvalidInput(
                "a classifier needs labels that are all text, or all 64-bit integers"
            )
        points = self.points[labelled]
        try:
            points = as_points(points.tolist() if points.dtype == object else points)
        except InvalidInput:
            raise InvalidInput("a classifier needs points that are rows of numbers") from None
        fitted = fit_classifier(self._model, points, labels, asked[labelled], self.seed % 2**31)
        encoding = self._encoding or (self.axes.points if self.axes.columns else None)
        return after(encoding, fitted) if encoding else fitted

    def explain(self, row: int) -> Explanation:
        """Return why `row` has its label."""
        if not 0 <= row < len(self.labels):
            raise InvalidInput(f"there is no row {row}: rows run from 0 to {len(self.labels) - 1}")
        origin = self.origin[row]
        proof = Certificate("")
        if origin is Origin.IMPLIED and self._certificate:
            proof = self._certificate(row)
        return Explanation(
            int(row), self.labels.item(row), origin, proof.rows, proof.weights, proof.reason
        )
