"""The audit log's entries and their hashed form, shared by the server and by auditors."""

from ._chain import FORMAT, GENESIS, entry_hash, payload_digest
from ._checkpoint import Checkpoint
from ._entry import Entry, Outcome, stamp
from ._export import read_export, write_export
from ._filter import Filter
from ._labels import Delivered, Delivery, labels_digest
from ._totals import Total, totals
from ._verifying import Verified, Verifier, verify

__all__ = [
    "FORMAT",
    "GENESIS",
    "Checkpoint",
    "Delivered",
    "Delivery",
    "Entry",
    "Filter",
    "Outcome",
    "Total",
    "Verified",
    "Verifier",
    "entry_hash",
    "labels_digest",
    "payload_digest",
    "read_export",
    "stamp",
    "totals",
    "verify",
    "write_export",
]
