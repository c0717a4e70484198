"""The end of a purchase: by its verdict, or because its run gives it up."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, TypeAlias

import sqlalchemy as sa
from pydantic_core import from_json

from oraclust.audit import Outcome
from oraclust.errors import SourceFailed
from oraclust.wire import Block, Question, Reply, queries_in, to_micros

from ..sources import Answer, Failed, Lost
from . import _cache, _runs
from ._books import Books
from ._schema import purchases
from ._stored import as_document, from_document
from ._values import Interrupted, Item, RunKey, Stage, Unsettled, Verdict

CANCELLED = "the question was cancelled, at no charge"

_Final: TypeAlias = Answer | Failed | Lost | Interrupted

_LEASED = sa.select(purchases).where(
    purchases.c.lease == sa.bindparam("lease"),
    purchases.c.key.in_(sa.bindparam("keys", expanding=True)),
)
_THIS = purchases.c.key == sa.bindparam("purchase")
_CLOSE = purchases.delete().where(_THIS)
_RELEASE = purchases.update().where(_THIS).values(lease="")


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
        _cache.add(books, run, text, content, answer.value, entry)


def settle(books: Books, lease: str, verdicts: Mapping[str, Verdict]) -> dict[Question, Reply]:
    """Apply `verdicts` to those purchases that are still under `lease`. Return their replies."""
    rows = books.execute(_LEASED, {"lease": lease, "keys": list(verdicts)})
    return _apply(books, [(row, verdicts[row.key]) for row in rows])


def cancel(books: Books, author: str, run: RunKey, *, abandon: bool) -> None:
    """Void a run's queued purchases. Mark the others to be withdrawn, or `abandon` them as lost."""
    books.append(run, Outcome.CANCELLED, {"abandon": abandon, "by": author})
    ours = purchases.c.run_id == run.id
    unsent, sent = Failed(CANCELLED), Lost("the question was abandoned, and is charged as lost")
    _apply(
        books,
        [
            (row, unsent if row.stage == Stage.QUEUED else sent)
            for row in books.execute(sa.select(purchases).where(ours))
            if abandon or row.stage == Stage.QUEUED
        ],
    )
    due = sa.case((purchases.c.lease == "", 0), else_=purchases.c.expires)
    books.execute(
        purchases.update().where(ours).values(cancelled=True, withdrawing=False, expires=due)
    )


def _apply(books: Books, judged: list[tuple[sa.Row[Any], Verdict]]) -> dict[Question, Reply]:
    runs = {run_id: _runs.key_of(books, run_id) for run_id in {row.run_id for row, _ in judged}}
    totals = {run_id: Counter[str]() for run_id in runs}
    replies: dict[Question, Reply] = {}
    closed, released = [], []
    for row, verdict in judged:
        question = from_document(from_json(row.question))
        if isinstance(verdict, Unsettled):
            overtaken = row.cancelled and not row.withdrawing  # cancelled during a call
            due = books.now + (0 if overtaken else verdict.wait)
            state = {"stage": str(verdict.stage), "trouble": verdict.reason, "expires": due}
            released.append({"purchase": row.key, **state})
            if verdict.reason and verdict.stage.in_doubt:
                replies[question] = SourceFailed(verdict.reason)
            continue
        closed.append({"purchase": row.key})
        count, cost = queries_in(question), _cost(verdict, row.price)
        _conclude(books, runs[row.run_id], row, question, verdict, cost)
        totals[row.run_id].update(held_queries=-count, held_cost=-row.price)
        if cost is not None:
            totals[row.run_id].update(queries=count, cost=cost)
        if isinstance(verdict, Answer):
            replies[question] = verdict.value
        elif not isinstance(verdict, Interrupted):
            replies[question] = SourceFailed(verdict.reason)

    for run_id, run in runs.items():
        _runs.add(books, run, **totals[run_id])
    for statement, rows in [(_CLOSE, closed), (_RELEASE, released)]:
        if rows:
            books.execute(statement, rows)
    return replies


def _cost(verdict: _Final, price: int) -> int | None:
    """Return the charge, or `None` if the purchase is void."""
    if isinstance(verdict, Answer | Lost):
        return price if verdict.cost is None else to_micros("a cost", verdict.cost)
    return price if isinstance(verdict, Interrupted) and verdict.sent and price else None


def _conclude(
    books: Books,
    run: RunKey,
    row: sa.Row[Any],
    question: Question,
    verdict: _Final,
    cost: int | None,
) -> None:
    if isinstance(verdict, Answer):
        item = Item(question, row.content)
        post(books, run, row.request_id, item, row.question, verdict, cost or 0, row.entry)
        return
    details = {"question": as_document(question), "reason": verdict.reason}
    books.append(
        run,
        Outcome.VOIDED if cost is None else Outcome.LOST,
        details | ({"interrupted": True} if isinstance(verdict, Interrupted) else {}),
        request_id=row.request_id,
        quantity=queries_in(question),
        cost=cost or 0,
        supersedes=row.entry,
    )
