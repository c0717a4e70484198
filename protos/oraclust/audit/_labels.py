"""Ties a delivered file of labels to its `finished` entry."""

import json
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from os import PathLike
from typing import NamedTuple, TypeAlias

from oraclust.errors import AuditBroken, InvalidInput

from ._entry import Entry, Outcome
from ._reading import csv_rows, opened

Delivered: TypeAlias = str | PathLike[str] | Mapping[str, object]
"""The path of a CSV file that oraclust wrote; or labels by id, in the order of the result."""


class Delivery(NamedTuple):
    """A run that a file of labels may have come from."""

    finished: Entry
    corrections: list[Entry]
    """The last correction of each answer about its items that it does not reflect."""


def labels_digest(ids: Sequence[str], labels: Iterable[object]) -> str:
    """Return the SHA-256 of `[ids, labels]` as compact JSON. Labels count as text, as in a file."""
    texts = [None if label is None else str(label) for label in labels]
    document = json.dumps([ids, texts], ensure_ascii=False, separators=(",", ":"))
    return sha256(document.encode()).hexdigest()


class DeliverySearch:
    """Looks for some labels among the entries that it is given, in order."""

    def __init__(self, labels: Delivered) -> None:
        self._name = "these labels" if isinstance(labels, Mapping) else f"the labels in {labels}"
        pairs = list(labels.items()) if isinstance(labels, Mapping) else _read(labels)
        self._labels = dict(pairs)
        self._digest = labels_digest([item for item, _ in pairs], (label for _, label in pairs))
        self._finished: dict[tuple[str, str], Entry] = {}  # by run
        self._corrections: dict[tuple[str, ...], Entry] = {}

    def add(self, entry: Entry) -> None:
        """Take in the next entry."""
        if entry.outcome == Outcome.FINISHED and entry.details["labels_digest"] == self._digest:
            self._finished[entry.principal, entry.run] = entry
        elif entry.outcome == Outcome.CORRECTED and self._labels.keys() >= {*entry.items}:
            self._corrections[entry.source, entry.source_version, *entry.items] = entry

    def deliveries(self) -> list[Delivery]:
        """Return one for each run that had this result, or raise `AuditBroken` if none did."""
        if not self._finished:
            raise AuditBroken(f"{self._name} are not the result of any run in the log")
        return list(map(self._delivery, self._finished.values()))

    def _delivery(self, finished: Entry) -> Delivery:
        later = [
            entry
            for (source, version, *_), entry in self._corrections.items()
            if (source, version) == (finished.source, finished.source_version)
            and (entry.sequence > finished.sequence or self._contradicts(entry))
        ]
        return Delivery(finished, later)

    def _contradicts(self, correction: Entry) -> bool:
        """Return whether it gives another label, as it may if it came during the recovery."""
        (item, *other), answer = correction.items, correction.details.get("answer")
        return not other and answer is not None and str(answer) != str(self._labels[item])


def _read(path: str | PathLike[str]) -> list[tuple[str, object]]:
    with opened(path) as file:
        rows = csv_rows(file)
        if next(rows, [])[:2] != ["id", "label"]:
            raise InvalidInput(f"{path} must start with id,label, as oraclust wrote it")
        return [(item, "".join(rest[:1]) or None) for item, *rest in rows]
