"""The oracle's answers: checked as they come in, and kept by row."""

from collections.abc import Iterable, Mapping, Set
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oraclust.errors import InvalidAnswer, InvalidInput

from ._types import CANNOT_SAY, OPEN, Clusters, Known, Label, Pair, Rows

_EXPECTED = 'a label is a string or an integer, or None for "cannot say"'


class Answers:
    """What the oracle has said, with its labels numbered as clusters.

    Attributes:
        names: Each cluster's label.
        firsts: Each cluster's first row.
    """

    def __init__(self, total: int) -> None:
        self.by_row: dict[int, Label | None] = {}
        self.clusters: Clusters = np.full(total, OPEN)
        self.names: list[Label] = []
        self.firsts: list[int] = []
        self._numbers: dict[Label | None, int] = {None: CANNOT_SAY}

    def add(self, answers: Mapping[int, Label | None]) -> Rows:
        """Keep the answers for rows that have none yet, and return those rows in order."""
        rows = sorted(answers.keys() - self.by_row.keys())
        for row in rows:
            label = self.by_row[row] = answers[row]
            if label is not None and label not in self._numbers:
                self._numbers[label] = len(self.names)
                self.names.append(label)
                self.firsts.append(row)
            self.clusters[row] = self._numbers[label]
        return np.array(rows, dtype=np.intp)

    def labels(self, clusters: Clusters) -> NDArray[Any]:
        """Return the oracle's names for `clusters`, with `None` for the negative ones."""
        if clusters.min() >= 0 and (plain := np.array(self.names)).dtype.kind in "ib":
            return plain[clusters]
        return np.array([*self.names, None], dtype=object)[np.maximum(clusters, -1)]


def read_known(known: Known | None, total: int) -> dict[Any, Label | None]:
    """Return `known` with plain rows, pairs and labels, or raise `InvalidInput`."""
    if known is None:
        return {}
    if not isinstance(known, Mapping):
        raise InvalidInput(f"known must map rows to labels, not be a {type(known).__name__}")
    pairs = [key for key in known if isinstance(key, tuple) and len(key) == 2]
    verdicts, fault = read_verdicts(np.reshape(pairs, (-1, 2)), [known[p] for p in pairs], total)
    if fault:
        raise InvalidInput(f"in known, {fault}")
    labels = {}
    for row in known.keys() - set(pairs):
        if not (isinstance(row, Integral) and 0 <= int(row) < total):
            raise InvalidInput(f"known has the row {row!r}, but rows run from 0 to {total - 1}")
        if not _is_label(known[row]):
            raise InvalidInput(f"known has {known[row]!r} for row {row}, but {_EXPECTED}")
        labels[int(row)] = plain_label(known[row])
    return dict[Any, Label | None]([*sorted(labels.items()), *sorted(verdicts.items())])


def read_reply(rows: Rows, reply: object) -> tuple[dict[int, Label | None], InvalidAnswer | None]:
    """Return the usable answers in an oracle's reply, and the error for the rest, if any."""
    if isinstance(values := _one_for_each(rows, reply), InvalidAnswer):
        return {}, values
    given = dict(zip(rows.tolist(), values, strict=True))
    usable = {row: plain_label(value) for row, value in given.items() if _is_label(value)}
    if unusable := given.keys() - usable.keys():
        row = min(unusable)
        return usable, InvalidAnswer(
            f"the oracle gave {given[row]!r} for row {row}, but {_EXPECTED}"
        )
    return usable, None


def read_verdicts(
    pairs: Rows, reply: object, total: int
) -> tuple[dict[Pair, bool | None], InvalidAnswer | None]:
    """Like `read_reply`, for a same-cluster oracle. Each pair has its lower row first."""
    if isinstance(values := _one_for_each(pairs, reply), InvalidAnswer):
        return {}, values
    usable, fault = {}, None
    for (a, b), value in zip(np.sort(pairs).tolist(), values, strict=True):
        if not (isinstance(a, int) and 0 <= a < b < total):
            raise InvalidInput(f"a pair is two rows from 0 to {total - 1}, not {(a, b)}")
        if _is_label(value) and value in (True, False, None):
            usable[a, b] = None if value is None else bool(value)
        else:
            expected = 'a verdict is True or False, or None for "cannot say"'
            fault = InvalidAnswer(
                f"the oracle gave {value!r} for the pair {(a, b)}, but {expected}"
            )
    return usable, fault


def _one_for_each(rows: Rows, reply: object) -> list[Any] | InvalidAnswer:
    unordered = isinstance(reply, str | bytes | Mapping | Set)
    if unordered or not isinstance(reply, Iterable) or getattr(reply, "ndim", 1) != 1:
        return InvalidAnswer(
            f"the oracle must return a flat list with one answer for each, not {reply!r:.200}"
        )
    if len(values := list(reply)) != len(rows):
        return InvalidAnswer(
            f"the oracle gave {len(values)} answers to {len(rows)} questions: it was asked about "
            f"rows {rows.tolist()!r:.200} and returned {values!r:.200}"
        )
    return values


def _is_label(value: object) -> bool:
    if isinstance(value, float | np.floating):  # as in an integer column read by np.loadtxt
        return float(value).is_integer()
    return value is None or isinstance(value, str | Integral | np.bool_)


def plain_label(value: Any) -> Label | None:
    """Return a NumPy scalar as a Python value, and a whole float as an integer."""
    plain: Any = value.item() if isinstance(value, np.generic) else value
    return int(plain) if isinstance(plain, float) and plain.is_integer() else plain
