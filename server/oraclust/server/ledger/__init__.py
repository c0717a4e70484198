"""The books: runs, budgets, the cache, open purchases and the audit log, in one database.

Invariants, each true after every commit:

1. The entries are numbered without gaps, and each one's hash covers the one before.
2. A run's queries, cached answers and cost are the sums of its entries. What it holds is the sum
   of its open purchases.
3. What a run has spent and holds is within its limits, unless they were lowered since.
4. A question has a cached answer, or one open purchase, or neither. Each cached answer is that of
   one `bought` entry.
5. A run's blocks of one arm never overlap, and none is cached.
6. Only the holder of a purchase's lease can settle it, so it is settled once.

They hold because every change is made in a transaction that first locks the head of the chain, and
that writes its entries together with their effects. No source is called inside one.
"""

from ._ledger import Ledger
from ._values import Admission, Batch, Item, Limits, Lost, Round, Run, RunKey, Unsettled, Verdict

__all__ = [
    "Admission",
    "Batch",
    "Item",
    "Ledger",
    "Limits",
    "Lost",
    "Round",
    "Run",
    "RunKey",
    "Unsettled",
    "Verdict",
]
