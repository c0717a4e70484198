"""The oracle's answers: checked as they come in, and kept by row."""

from collections.abc import Iterable, Mapping, Set
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oraclust.errors import InvalidAnswer, InvalidInput

from ._types import CANNOT_SAY, OPEN, Clusters, Label, Rows

_EXPECTED = 'a label is a string or an integer, or None for "cannot say"'


class Answers:
    """What the oracle has said, with its labels numbered as clusters."""

    def __init__(self, total: int) -> None:
        self.by_row: dict[int, Label | None] = {}
        self.clusters: Clusters = np.full(total, OPEN)
        self._numbers: dict[Label, int] = {}

    def add(self, answers: Mapping[int, Label | None]) -> Rows:
        """Keep the answers for rows that have none yet, and return those rows in order."""
        rows = sorted(answers.keys() - self.by_row.keys())
        for row in rows:
            label = self.by_row[row] = answers[row]
            self.clusters[row] = (
                CANNOT_SAY if label is None else self._numbers.setdefault(label, len(self._numbers))
            )
        return np.array(rows, dtype=np.intp)

    def label(self, cluster: int) -> Label:
        """Return the oracle's name for a cluster."""
        return list(self._numbers)[cluster]

    def labels(self, clusters: Clusters) -> NDArray[Any]:
        """Return the oracle's names for `clusters`, with `None` for the negative ones."""
        names = list(self._numbers)
        if clusters.min() >= 0 and (plain := np.array(names)).dtype.kind in "ib":
            return plain[clusters]
        return np.array([*names, None], dtype=object)[np.maximum(clusters, -1)]


def read_known(known: Mapping[int, Label | None] | None, total: int) -> dict[int, Label | None]:
    """Return `known` with plain rows and labels, or raise `InvalidInput`."""
    if known is None:
        return {}
    if not isinstance(known, Mapping):
        raise InvalidInput(f"known must map rows to labels, not be a {type(known).__name__}")
    for row, label in known.items():
        if not (isinstance(row, Integral) and 0 <= int(row) < total):
            raise InvalidInput(f"known has the row {row!r}, but rows run from 0 to {total - 1}")
        if not _is_label(label):
            raise InvalidInput(f"known has {label!r} for row {row}, but {_EXPECTED}")
    return {int(row): plain_label(label) for row, label in known.items()}


def read_reply(rows: Rows, reply: object) -> tuple[dict[int, Label | None], InvalidAnswer | None]:
    """Return the usable answers in an oracle's reply, and the error for the rest, if any."""
    unordered = isinstance(reply, str | bytes | Mapping | Set)
    if unordered or not isinstance(reply, Iterable) or getattr(reply, "ndim", 1) != 1:
        return {}, InvalidAnswer(
            f"the oracle must return a flat list with one label for each row, not {reply!r:.200}"
        )
    values = list(reply)
    if len(values) != len(rows):
        return {}, InvalidAnswer(
            f"the oracle gave {len(values)} answers to {len(rows)} questions: it was asked about "
            f"rows {rows.tolist()!r:.200} and returned {values!r:.200}"
        )
    given = dict(zip(rows.tolist(), values, strict=True))
    usable = {row: plain_label(value) for row, value in given.items() if _is_label(value)}
    if unusable := given.keys() - usable.keys():
        row = min(unusable)
        return usable, InvalidAnswer(
            f"the oracle gave {given[row]!r} for row {row}, but {_EXPECTED}"
        )
    return usable, None


def _is_label(value: object) -> bool:
    if isinstance(value, float | np.floating):  # as in an integer column read by np.loadtxt
        return float(value).is_integer()
    return value is None or isinstance(value, str | Integral | np.bool_)


def plain_label(value: Any) -> Label | None:
    """Return a NumPy scalar as a Python value, and a whole float as an integer."""
    plain: Any = value.item() if isinstance(value, np.generic) else value
    return int(plain) if isinstance(plain, float) and plain.is_integer() else plain
