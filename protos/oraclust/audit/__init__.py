"""The audit log's entries and their hashed form, shared by the server and by auditors."""

from ._chain import FORMAT, GENESIS, entry_hash, payload_digest, verify_chain
from ._entry import Entry, Outcome
from ._labels import labels_digest

__all__ = [
    "FORMAT",
    "GENESIS",
    "Entry",
    "Outcome",
    "entry_hash",
    "labels_digest",
    "payload_digest",
    "verify_chain",
]
