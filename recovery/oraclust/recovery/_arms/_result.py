"""What a clustering of arms returns."""

from dataclasses import dataclass, field
from decimal import ROUND_FLOOR
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _notebook
from .._guarantee import percent
from .._questions import Pulls
from .._result import Usage
from .._types import Floats


@dataclass(frozen=True)
class ArmGuarantee:
    """What was shown.

    Attributes:
        assumption: The number of groups and the bound on the noise, in words.
        max_error: 0, since the partition is exact; or `None` if the clustering ended early.
        confidence: If the assumption holds, the chance of a wrong partition or a refusal is at most
            1 − `confidence`. `None` if the clustering ended early.
        min_gap: If there were further groups, all this far apart, a partition would be returned
            with a chance of at most 1 − `confidence`. `None` if there was no such search.
    """

    assumption: str
    max_error: float | None = None
    confidence: float | None = None
    min_gap: float | None = None

    def __str__(self) -> str:
        if self.confidence is None:
            return "Nothing is guaranteed: the clustering ended early, and its labels are guesses."
        search = "further groups were looked for, but not ruled out"
        if self.min_gap is not None:
            search = "a search at that gap found no further group"
        confidence = percent(self.confidence, 12, ROUND_FLOOR)
        claim = f"The partition is exact, at {confidence} confidence"
        return f"{claim}, given {self.assumption}; {search}."


@dataclass(frozen=True, eq=False)
class ArmResult:
    """A group for each arm, and what is guaranteed about them.

    Attributes:
        labels: Shape (n,). Groups are numbered from 0 in order of their first arms, so equal
            partitions have equal labels. After an early end, an arm with no guess has `None`.
        origin: Shape (n,), of `Origin`: `IMPLIED`, or after an early end `PREDICTED` or `UNKNOWN`.
        centers: Shape (k, d). The mean of all pulls of each group.
        pulls: Shape (n,). How often each arm was pulled.
        guarantee: What was shown.
        usage: What it cost. Each pull is a query.
        answers: Each round's pulls and means. Pass it as `known=`, with `seed`, to go on from it.
        seed: Pass it as `seed=` to make the same random choices.
    """

    labels: NDArray[Any] = field(repr=False)
    origin: NDArray[np.object_] = field(repr=False)
    centers: Floats = field(repr=False)
    pulls: NDArray[np.int64] = field(repr=False)
    guarantee: ArmGuarantee
    usage: Usage
    answers: list[tuple[Pulls, Floats]] = field(repr=False)
    seed: int

    def to_frame(self) -> Any:
        """Return a pandas data frame of label, origin and pulls, with a row for each arm."""
        return _notebook.frame({"label": self.labels, "origin": self.origin, "pulls": self.pulls})

    def _repr_html_(self) -> str:
        spent = self.usage.queries, self.usage.rounds
        return _notebook.summary(self.labels.tolist(), self.guarantee, *spent)
