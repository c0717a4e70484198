"""Estimates the errors left from how many labels have lately changed.

A change, by an answer or by a refit, is mostly an error mended. If errors fall as a power of the
number of answers, the changes in two successive spells give the power, and what is left to mend.
"""

import math
from typing import NamedTuple

import numpy as np

from .._types import Clusters

_LATELY = 0.78  # a spell starts at this share of the answers at its end, or earlier
_POWERS = 1.2, 4.5  # those that are plausible in the long run
_MENDS = 0.45  # errors mended by one change: some only trade one error for another


class _Snapshot(NamedTuple):
    answers: int
    labels: Clusters


class Trend(NamedTuple):
    """What the changes suggest."""

    errors: float
    """Among the watched rows."""
    power: float
    """By which they fall at present."""


class Churn:
    """Watches the labels of a fixed sample of rows."""

    def __init__(self) -> None:
        self._history: list[_Snapshot] = []

    def note(self, answers: int, labels: Clusters) -> Trend | None:
        """Take in the labels after this many answers. Return the trend, once there is one."""
        self._history.append(now := _Snapshot(answers, labels))
        if not (then := self._before(now)):
            return None
        changes, length = _spell(then, now)
        power = _POWERS[0]
        if first := self._before(then):
            earlier_changes, earlier_length = _spell(first, then)
            slowing = (earlier_changes / earlier_length) / (changes / length)
            power = 2 * math.log(slowing) / (earlier_length + length)
        return Trend(_MENDS * changes / math.expm1(np.clip(power, *_POWERS) * length), power)

    def _before(self, end: _Snapshot) -> _Snapshot | None:
        return next(
            (s for s in reversed(self._history) if s.answers <= _LATELY * end.answers), None
        )


def _spell(start: _Snapshot, end: _Snapshot) -> tuple[int, float]:
    """Return the changes, never none, and the logarithm of the growth in answers."""
    changes = 1 + int(np.count_nonzero(start.labels != end.labels))
    return changes, math.log(end.answers / start.answers)
