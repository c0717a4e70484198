"""The books: runs, budgets, the cache, open purchases and the audit log, in one database.

Invariants, each true after every commit:

1. The entries are numbered without gaps, and each one's hash covers the one before.
2. A run's queries, cached answers and cost are the sums of its entries. What it holds is the sum
   of its open purchases.
3. What a run has spent and holds is within its limits, and so for a principal and a source,
   unless the limits were lowered since or a source overcharged.
4. A question has at most one open purchase, and none is opened while its run may use a cached
   answer. Each cached answer is that of one `bought` or `corrected` entry, not corrected since.
5. A run's blocks of one arm never overlap, and none is cached.
6. Only the holder of a purchase's lease can settle it, unless its run gives it up first. So it is
   settled once.
7. A purchase is marked as sent before it is. One that is queued is not with its source.

They hold because every change is made in a transaction that first locks the head of the chain, and
that writes its entries together with their effects. No source is called inside one.
"""

from ._ledger import Ledger
from ._offline import copy_ledger, verify_ledger
from ._settlement import CANCELLED
from ._values import (
    EVERYONE,
    Account,
    Admission,
    Batch,
    Erasure,
    Interrupted,
    Item,
    Job,
    JobState,
    Limits,
    Orphan,
    Recovery,
    Round,
    Run,
    RunKey,
    Stage,
    Token,
    Totals,
    Unsettled,
    Verdict,
    acting,
)

__all__ = [
    "CANCELLED",
    "EVERYONE",
    "Account",
    "Admission",
    "Batch",
    "Erasure",
    "Interrupted",
    "Item",
    "Job",
    "JobState",
    "Ledger",
    "Limits",
    "Orphan",
    "Recovery",
    "Round",
    "Run",
    "RunKey",
    "Stage",
    "Token",
    "Totals",
    "Unsettled",
    "Verdict",
    "acting",
    "copy_ledger",
    "verify_ledger",
]
