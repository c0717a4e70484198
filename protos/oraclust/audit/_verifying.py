"""Checks a whole log in one pass. Its memory grows only with the erasures and corrections."""

from collections.abc import Iterable
from dataclasses import dataclass

from oraclust.errors import AuditBroken, InvalidInput

from ._chain import FORMAT, GENESIS, HASHED, entry_hash, payload_digest
from ._checkpoint import Checkpoint
from ._entry import Entry, Outcome
from ._labels import Delivered, Delivery, DeliverySearch


@dataclass(frozen=True)
class Verified:
    """A log that passed."""

    head: Checkpoint
    erased: int
    """The number of entries whose payloads were erased."""
    deliveries: list[Delivery]
    """If a file of labels was given, each run whose result it is."""


def verify(
    entries: Iterable[Entry],
    checkpoint: Checkpoint | None = None,
    labels: Delivered | None = None,
) -> Verified:
    """Check a log from its first entry. Only a `checkpoint` shows a cut-off tail or a rewrite.

    Args:
        labels: A delivered file, which must be the result of some run in the log.

    Raises:
        AuditBroken: naming the first bad entry.
    """
    verifier = Verifier(checkpoint, labels)
    for entry in entries:
        verifier.add(entry)
    return verifier.finish()


class Verifier:
    """`verify`, for a caller who has the entries one at a time."""

    def __init__(
        self, checkpoint: Checkpoint | None = None, labels: Delivered | None = None
    ) -> None:
        self._kept = checkpoint or Checkpoint(0, GENESIS)
        self._search = DeliverySearch(labels) if labels is not None else None
        self._hash, self._size, self._erased = GENESIS, 0, 0
        self._unexplained: set[int] = set()  # entries with no payload, until an erasure lists them

    def add(self, entry: Entry) -> None:
        """Check the next entry."""
        size = self._size = self._size + 1
        _check(entry, size, self._hash)
        self._hash = entry.hash
        if size == self._kept.size and entry.hash != self._kept.hash:
            raise AuditBroken(
                f"entry {size} does not match the checkpoint: it, or one before it, was rewritten"
            )
        if not entry.payload:
            self._unexplained.add(size)
            self._erased += 1
        elif entry.outcome == Outcome.ERASED:
            self._unexplained.difference_update(entry.details["entries"])
        elif self._search:
            self._search.add(entry)

    def finish(self) -> Verified:
        """Check that the log may end here."""
        if first := min(self._unexplained, default=0):
            raise AuditBroken(f"the payload of entry {first} is gone, with no erasure on record")
        if self._size < self._kept.size:
            raise AuditBroken(
                f"entry {self._size + 1} is missing: the log ends before it, and once had "
                f"{self._kept.size:,} entries"
            )
        deliveries = self._search.deliveries() if self._search else []
        return Verified(Checkpoint(self._size, self._hash), self._erased, deliveries)


def _check(entry: Entry, place: int, previous: str) -> None:
    if entry.sequence != place:
        raise AuditBroken(f"entry {place} is missing: entry {entry.sequence} is in its place")
    try:
        intact = entry.hash == entry_hash(previous, entry[:HASHED])
        digest = payload_digest(entry.salt, entry.payload)
    except (UnicodeError, TypeError):
        intact = False
    if not intact:
        raise AuditBroken(f"entry {place} does not match its hash")
    if entry.format != FORMAT:
        raise InvalidInput(f"entry {place} has the format {entry.format}: upgrade oraclust")
    # The length, or text could be moved between the salt and the payload.
    if (entry.salt or entry.payload) and (len(entry.salt), digest) != (32, entry.payload_digest):
        raise AuditBroken(f"the payload of entry {place} does not match its digest")
