"""What a state machine asks in one round."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._types import Rows


@dataclass(frozen=True, eq=False)
class Labels:
    """Questions of the form "which label has this row?"."""

    rows: Rows
    room: int | None = None
    """The queries that the budget still allowed. It shaped the round, so record it too."""

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, part: slice) -> Self:
        return replace(self, rows=self.rows[part])


@dataclass(frozen=True, eq=False)
class Pairs:
    """Questions of the form "are these two rows in one cluster?"."""

    rows: Rows
    """Of the shape (count, 2)."""
    room: int | None = None
    """As in `Labels`."""

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, part: slice) -> Self:
        return replace(self, rows=self.rows[part])


Questions: TypeAlias = Labels | Pairs


@dataclass(frozen=True, eq=False)
class Pulls:
    """Questions of the form "what is the mean of so many fresh samples of this arm?"."""

    arms: Rows
    """No arm appears twice."""
    counts: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.arms)

    def __getitem__(self, part: slice) -> Self:
        return replace(self, arms=self.arms[part], counts=self.counts[part])


@dataclass(frozen=True)
class SameCluster:
    """Marks an oracle that answers only whether two rows are in one cluster.

    `ask` takes a count × 2 array of row numbers, and returns for each pair True or False, or `None`
    if it cannot say for one of the two rows. The labels are then numbers from 0.
    """

    ask: Callable[[Rows], Iterable[bool | None]]
