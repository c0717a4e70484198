"""The end of a purchase, and the leases that say which server may bring it about."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import sqlalchemy as sa
from pydantic_core import from_json

from oraclust.audit import Outcome
from oraclust.errors import SourceFailed
from oraclust.wire import MAX_BATCH, Block, Question, Reply, queries_in

from ..sources import Answer, Failed
from . import _runs
from ._books import Books
from ._schema import cache, purchases
from ._stored import as_document, from_document, to_text
from ._values import Item, Lost, RunKey, Unsettled, Verdict

LEASE_SECONDS = 15.0
"""How long a server may be silent before another takes over its purchases."""

_LOOK_AGAIN_SECONDS = 1.0

_LEASED = sa.select(purchases).where(purchases.c.lease == sa.bindparam("lease"))
_THIS = purchases.c.key == sa.bindparam("purchase")
_CLOSE = purchases.delete().where(_THIS)
_AMEND = purchases.update().where(_THIS)


def post(
    books: Books,
    run: RunKey,
    request_id: str,
    item: Item,
    text: str,
    answer: Answer,
    cost: int,
    sent: int = 0,
) -> None:
    """Enter an answer as bought, and cache it under its question's stored `text`.

    A block of pulls is a sample and no fact, so only its own request ever gets it again.
    """
    question, content = item
    details = {"question": as_document(question), "content": content, "answer": answer.value}
    if answer.reference or answer.annotator:
        details.update(reference=answer.reference, annotator=answer.annotator)
    entry = books.append(
        run,
        Outcome.BOUGHT,
        details,
        request_id=request_id,
        quantity=queries_in(question),
        cost=cost,
        supersedes=sent,
    )
    if not isinstance(question, Block):
        value = to_text(answer.value)
        books.insert(cache, (run.source, run.source_version, text, content, value, entry))


def settle(books: Books, lease: str, verdicts: Mapping[str, Verdict]) -> dict[Question, Reply]:
    """Apply `verdicts` to the purchases that are still under `lease`, and return their replies."""
    by_run = defaultdict(list)
    for row in books.execute(_LEASED, {"lease": lease}):
        by_run[row.run_id].append(row)

    replies: dict[Question, Reply] = {}
    closed, released = [], []
    for run_id, rows in by_run.items():
        run, totals = _runs.by_id(books, run_id).key, Counter[str]()
        for row in rows:
            question = from_document(from_json(row.question))
            if isinstance(verdict := verdicts[row.key], Unsettled):
                released.append({"purchase": row.key, "trouble": verdict.reason})
                if verdict.reason:
                    replies[question] = SourceFailed(verdict.reason)
                continue
            closed.append({"purchase": row.key})
            replies[question] = _conclude(books, run, row, question, verdict)
            totals.update(held_queries=-queries_in(question), held_cost=-row.price)
            if not isinstance(verdict, Failed):
                totals.update(queries=queries_in(question), cost=row.price)
        _runs.add(books, run, **totals)
    if closed:
        books.execute(_CLOSE, closed)
    if released:
        books.execute(_AMEND.values(lease="", expires=books.now + _LOOK_AGAIN_SECONDS), released)
    return replies


def _conclude(
    books: Books, run: RunKey, row: sa.Row[Any], question: Question, verdict: Answer | Failed | Lost
) -> Reply:
    if isinstance(verdict, Answer):
        item = Item(question, row.content)
        post(books, run, row.request_id, item, row.question, verdict, row.price, row.entry)
        return verdict.value
    lost = isinstance(verdict, Lost)
    books.append(
        run,
        Outcome.LOST if lost else Outcome.VOIDED,
        {"question": as_document(question), "reason": verdict.reason},
        request_id=row.request_id,
        quantity=queries_in(question),
        cost=row.price if lost else 0,
        supersedes=row.entry,
    )
    return SourceFailed(verdict.reason)


def take_over(books: Books, source: str, lease: str, live: Collection[str]) -> dict[str, Question]:
    """Renew the `live` leases, then move the source's expired purchases to `lease`, by key."""
    ours, expires = purchases.c.source == source, books.now + LEASE_SECONDS
    ageing = purchases.c.expires < books.now + LEASE_SECONDS * 2 / 3
    books.execute(
        purchases.update().where(ours, ageing, purchases.c.lease.in_(live)).values(expires=expires)
    )
    expired = books.execute(
        sa.select(purchases.c.key, purchases.c.question, purchases.c.content)
        .where(ours, purchases.c.expires <= books.now)
        .order_by(purchases.c.expires)
        .limit(MAX_BATCH)
    ).all()
    if expired:
        claim = _AMEND.values(lease=lease, expires=expires, trouble="")
        books.execute(claim, [{"purchase": key} for key, *_ in expired])
    return {key: from_document(from_json(text), content) for key, text, content in expired}
