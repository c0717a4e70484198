"""Turns a same-cluster oracle's verdicts into labels, and rows to label into pairs to ask.

Invariants:

1. A row gets a cluster's label only by a chain of "same" verdicts. It gets a new label only once
   it differs from every cluster, never by elimination: the number of clusters is not known.
2. The labels follow from the verdicts alone, whatever the order within each pair.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import chain, count, islice

import numpy as np

from oraclust.errors import InvalidInput

from ._answers import Answers
from ._types import CANNOT_SAY, OPEN, Floats, Pair, Rows

_PATIENCE = 30  # verdicts of "cannot say", after which a representative is itself suspected


class Verdicts:
    """What the oracle has said of pairs. It enters the labels that follow in `answers`."""

    def __init__(self, answers: Answers) -> None:
        self._answers = answers
        self._said: defaultdict[int, dict[int, bool | None]] = defaultdict(dict)
        self._waiting: set[int] = set()  # rows with a verdict and no label

    def news(self, verdicts: Mapping[Pair, bool | None]) -> dict[Pair, bool | None]:
        """Return those that are not in hand."""
        return {(a, b): v for (a, b), v in verdicts.items() if b not in self._said.get(a, ())}

    def add(self, verdicts: Mapping[Pair, bool | None]) -> Rows:
        """Keep `verdicts`, and return the rows that now have an answer."""
        clusters = self._answers.clusters
        for (a, b), verdict in verdicts.items():
            self._said[a][b] = self._said[b][a] = verdict
            self._waiting.update(row for row in (a, b) if clusters[row] == OPEN)
        rows: list[int] = []
        while found := [r for row in sorted(self._waiting) for r in self._resolve(row)]:
            rows += found
        if not self._answers.names and not self._untried():
            # Either the oracle never said, or there is only one row to label.
            label = None if self._waiting else 0
            rows += self._answers.add(dict.fromkeys(self._open_rows(), label)).tolist()
            self._waiting.clear()
        return np.array(sorted(rows), dtype=np.intp)

    def breach(self, rows: list[int]) -> list[int]:
        """Return rows that are each the same as the next, while the ends differ, or none."""
        clusters = self._answers.clusters
        for a in rows:
            for b, same in self._said[a].items():
                labelled = min(clusters[a], clusters[b]) >= 0
                if labelled and same is not None and same != (clusters[a] == clusters[b]):
                    return self._chain(a) or [a, b]
        return []

    def pending(self) -> dict[Pair, bool | None]:
        """Return the verdicts that no label stands for yet."""
        return {(min(a, b), max(a, b)): v for a in self._waiting for b, v in self._said[a].items()}

    def ruled_out(self) -> dict[int, set[int]]:
        """Return the clusters that each half-resolved row is known not to be in."""
        return {row: out for row in sorted(self._waiting) if (out := self._differs_from(row))}

    def questions(self, rows: Rows, remoteness: Callable[[Rows], Floats]) -> Rows:
        """Return pairs that try each row against the likeliest cluster that is left for it."""
        if not self._answers.names:
            return self._opening(rows)
        pairs = []
        for row, ranking in zip(
            rows.tolist(), remoteness(rows).argsort(kind="stable"), strict=True
        ):
            out = self._differs_from(row)
            # One at a time at first. After many misses more, so that the rounds stay few.
            likeliest = [c for c in ranking.tolist() if c not in out][: max(1, len(out) // 2)]
            pairs += [(row, self._representative(cluster)) for cluster in likeliest]
        return np.array(pairs)

    def _opening(self, rows: Rows) -> Rows:
        """Pair rows with each other: all with one, or each with the next if it could not say."""
        untried = dict.fromkeys(self._untried())
        chosen = list(dict.fromkeys([*(row for row in rows.tolist() if row in untried), *untried]))
        chosen = chosen[: max(2, len(rows), len(self._waiting))]
        if not self._waiting:
            return np.array([(row, chosen[0]) for row in chosen[1:]])
        pairs: list[Pair] = []
        others = sorted(set(self._open_rows()) - set(chosen))
        for at, row in enumerate(chosen):
            partners = chain(islice(chosen, at + 1, None), others)
            pairs += islice(((row, b) for b in partners if b not in self._said[row]), 1)
        return np.array(pairs)

    def _open_rows(self) -> list[int]:
        return [int(row) for row in np.flatnonzero(self._answers.clusters == OPEN)]

    def _untried(self) -> list[int]:
        """Return the open rows that have not had two partners, of which one may be at fault."""
        rows = self._open_rows()
        return [row for row in rows if len(self._said.get(row, ())) < min(2, len(rows) - 1)]

    def _representative(self, cluster: int) -> int:
        verdicts = self._said.get(row := self._answers.firsts[cluster], {}).values()
        if len(verdicts) >= _PATIENCE and all(verdict is None for verdict in verdicts):
            raise InvalidInput(
                f"the oracle could not say for any of {len(verdicts)} pairs with the known row "
                f"{row}. Leave that row out of known, and the rows that were paired with it."
            )
        return row

    def _resolve(self, row: int) -> list[int]:
        if row not in self._waiting:
            return []
        answers, group = self._answers, list(self._paths(row))
        verdicts = [(answers.clusters[b], v) for a in group for b, v in self._said[a].items()]
        definite = any(verdict is not None for _, verdict in verdicts)
        if same := [cluster for cluster, verdict in verdicts if verdict and cluster >= 0]:
            label = answers.names[same[0]]
        elif any(verdict is None and cluster >= 0 for cluster, verdict in verdicts):
            label, group = None, [row]
        elif definite and len(self._differs_from(row)) == len(answers.names):
            label = next(number for number in count() if number not in answers.names)
        else:
            return []
        self._waiting.difference_update(group)
        answers.add(dict.fromkeys(group, label))
        return group

    def _differs_from(self, row: int) -> set[int]:
        others = [
            b for a in self._paths(row) for b, v in self._said.get(a, {}).items() if v is False
        ]
        return set(self._answers.clusters[others].tolist()) - {OPEN, CANNOT_SAY}

    def _paths(self, start: int, *, anywhere: bool = False) -> dict[int, list[int]]:
        """Return the shortest chain of "same" verdicts to each row, among those with no label."""
        paths, queue = {start: [start]}, [start]
        for row in queue:
            for other, same in self._said.get(row, {}).items():
                if same and other not in paths and (anywhere or other in self._waiting):
                    paths[other] = [*paths[row], other]
                    queue.append(other)
        return paths

    def _chain(self, row: int) -> list[int]:
        def chains() -> Iterator[list[int]]:
            for a in (group := self._paths(row, anywhere=True)):
                for b, same in self._said[a].items():
                    if same is False and b in group:
                        yield self._paths(a, anywhere=True)[b]

        return min(chains(), key=len, default=[])
