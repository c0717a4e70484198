"""The hash chain. Stored ledgers depend on every byte of this form: change it only with FORMAT."""

from collections.abc import Iterable
from hashlib import sha256

from oraclust.errors import AuditBroken

from ._entry import Entry

FORMAT = 1
GENESIS = "0" * 64

_HASHED = Entry._fields.index("hash")
_LINES = "%s\n" * (1 + _HASHED)  # no hashed field can hold a line feed, so the text is unambiguous


def entry_hash(previous: str, fields: tuple[object, ...]) -> str:
    """Return the hash of an entry with these hashed `fields` that follows the hash `previous`."""
    return sha256((_LINES % (previous, *fields)).encode()).hexdigest()


def payload_digest(salt: str, payload: str) -> str:
    """Return a digest from which, once the salt is gone, the payload cannot be guessed."""
    return sha256((salt + payload).encode()).hexdigest()


def verify_chain(entries: Iterable[Entry]) -> int:
    """Check a whole log from its first entry, in constant memory, and return its length.

    A chain alone cannot show a cut-off tail or a full rewrite: for those, compare an entry's hash
    with a copy kept elsewhere.

    Raises:
        AuditBroken: naming the first bad entry.
    """
    previous, size = GENESIS, 0
    for size, entry in enumerate(entries, start=1):
        if entry.sequence != size:
            raise AuditBroken(f"entry {size} is missing: entry {entry.sequence} is in its place")
        if entry.hash != entry_hash(previous, entry[:_HASHED]):
            raise AuditBroken(f"entry {size} does not match its hash")
        erased = not entry.salt and not entry.payload
        if not erased and entry.payload_digest != payload_digest(entry.salt, entry.payload):
            raise AuditBroken(f"the payload of entry {size} does not match its digest")
        previous = entry.hash
    return size
