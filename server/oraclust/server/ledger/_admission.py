"""Decides, for each question of a batch, whether it is answered already, awaited, or bought."""

import secrets
from collections.abc import Iterable, Mapping
from typing import Any

import sqlalchemy as sa
from pydantic_core import from_json

from oraclust.audit import Outcome
from oraclust.errors import SourceFailed
from oraclust.wire import Block, Question, Reply, queries_in

from ..sources import Answer
from . import _budgets, _cache, _positions, _recoveries, _runs
from ._books import Books
from ._leases import LEASE_SECONDS
from ._prepared import Prepared
from ._schema import cache, entries, purchases
from ._settlement import CANCELLED, post
from ._stored import as_document, as_text, as_value, from_document
from ._values import Admission, Batch, Item, Stage, Verdict

_CACHED = _cache.by_question(cache, "content", "answer", "entry", "run_id", "time")
_OPEN = _cache.by_question(purchases, "content", "trouble", "stage", "run_id")
_OF_RUN = sa.select(*entries.c["sequence", "request_id", "outcome", "payload"]).where(
    entries.c.run == sa.bindparam("run"),
    entries.c.principal == sa.bindparam("principal"),
    entries.c.payload != "",
)
_DELIVERED = Prepared(_OF_RUN.where(entries.c.request_id == sa.bindparam("request_id")))
_FAILED = _OF_RUN.where(
    entries.c.sequence > sa.bindparam("since"),
    entries.c.outcome.in_([*map(str, [Outcome.VOIDED, Outcome.LOST, Outcome.CANCELLED])]),
)

_Wanted = dict[tuple[str, str], Item]
"""Questions that have no reply yet, by their stored text and content."""


def admit(
    books: Books, batch: Batch, lease: str, in_hand: Mapping[Question, Verdict] | None = None
) -> Admission:
    """Reply to what can be replied to now, and reserve the rest under `lease`.

    An instant source has been read already, and what it said is `in_hand`. Its purchases need no
    reservation: they are posted here.
    """
    size, (replies, cancelled) = books.size, _failed_meanwhile(books, batch)
    replies |= _delivered_before(books, batch)
    read_at, batch = batch.items, _positions.placed(books.connection, batch)
    wanted = {(as_text(i.question), i.content): i for i in batch.items if i.question not in replies}
    if in_hand is not None and wanted and _moved(read_at, batch.items):
        return Admission(replies, size=size)
    hits = _serve_from_cache(books, batch, wanted, replies)
    if in_hand is None:
        _leave_to_open_purchases(books, batch, wanted, replies, cancelled)

    if wanted and (
        refusal := _budgets.refusal(books, batch.run.id, count := _queries(wanted), batch.price)
    ):
        details = {"reason": str(refusal)}
        books.append(
            batch.run, Outcome.REFUSED, details, request_id=batch.request_id, quantity=count
        )
        replies.update((item.question, refusal) for item in wanted.values())
        wanted.clear()
    elif batch.round is not None:
        questions = [item.question for item in batch.items]
        _recoveries.record_round(books, batch.run, batch.round, batch.request_id, questions)

    if in_hand is not None:
        wanted = _post_in_hand(books, batch, wanted, in_hand, replies)
    _positions.advance(books, batch.run, (item.question for item in wanted.values()))
    queries = _queries(wanted)
    if in_hand is not None:
        _runs.add(books, batch.run, cached=hits, queries=queries, cost=queries * batch.price)
        return Admission(replies, size=size)
    _runs.add(books, batch.run, cached=hits, held_queries=queries, held_cost=queries * batch.price)
    return Admission(replies, _reserve(books, batch, wanted, lease), size)


def _queries(wanted: _Wanted) -> int:
    return sum(queries_in(item.question) for item in wanted.values())


def _moved(before: list[Item], now: list[Item]) -> bool:
    """Return whether another request has taken samples that were read for this one."""
    return before is not now and any(
        as_text(old.question) != as_text(new.question) for old, new in zip(before, now, strict=True)
    )


def _delivered_before(books: Books, batch: Batch) -> dict[Question, Reply]:
    run = batch.run
    where = {"run": run.name, "principal": run.principal, "request_id": batch.request_id}
    given = [
        (row.sequence, from_document((details := from_json(row.payload))["question"]), details)
        for row in books.run(_DELIVERED, where)
        if row.outcome in (Outcome.BOUGHT, Outcome.CACHED)
    ]
    corrected = _cache.corrected(books, run, [question for _, question, _ in given])
    return {
        question: as_value(details["answer"])
        for entry, question, details in given
        if entry > corrected.get(question, 0)
    }


def _failed_meanwhile(books: Books, batch: Batch) -> tuple[dict[Question, Reply], bool]:
    """Return the run's failures since the batch began to wait, and whether it was cancelled."""
    if batch.since is None:
        return {}, False
    where = {"run": batch.run.name, "principal": batch.run.principal, "since": batch.since}
    rows = books.execute(_FAILED, where).all()
    failures: dict[Question, Reply] = {}
    for row in rows:
        if "question" in (details := from_json(row.payload)) and not details.get("interrupted"):
            question = from_document(details["question"])
            if row.request_id == batch.request_id or not isinstance(question, Block):
                failures[question] = SourceFailed(details["reason"])
    return failures, any(row.outcome == Outcome.CANCELLED for row in rows)


def _find(books: Books, query: Prepared, batch: Batch, wanted: _Wanted) -> list[sa.Row[Any]]:
    return _cache.find(books, query, batch.run, [text for text, _ in wanted])


def _take(rows: Iterable[sa.Row[Any]], wanted: _Wanted) -> list[tuple[Item, sa.Row[Any]]]:
    """Remove from `wanted` the questions that `rows` are about, and return each with its first."""
    return [(item, row) for row in rows if (item := wanted.pop((row.question, row.content), None))]


def _serve_from_cache(
    books: Books, batch: Batch, wanted: _Wanted, replies: dict[Question, Reply]
) -> int:
    rows = _find(books, _CACHED, batch, wanted)
    hits = _take(_cache.usable(rows, batch.run, books.now, batch.cache_for, batch.since), wanted)
    for item, row in hits:
        value = replies[item.question] = from_json(row.answer)
        details = {"question": as_document(item.question), "answer": value, "bought_in": row.entry}
        books.append(batch.run, Outcome.CACHED, details, request_id=batch.request_id, quantity=1)
    return len(hits)


def _leave_to_open_purchases(
    books: Books, batch: Batch, wanted: _Wanted, replies: dict[Question, Reply], cancelled: bool
) -> None:
    """A batch that is `cancelled` buys nothing more, and waits only for its own run's purchases."""
    for item, row in _take(_find(books, _OPEN, batch, wanted), wanted):
        if cancelled and row.run_id != batch.run.id:
            replies[item.question] = SourceFailed(CANCELLED)
        elif row.trouble and Stage(row.stage).in_doubt:
            replies[item.question] = SourceFailed(row.trouble)
    while cancelled and wanted:
        replies[wanted.popitem()[1].question] = SourceFailed(CANCELLED)


def _post_in_hand(
    books: Books,
    batch: Batch,
    wanted: _Wanted,
    in_hand: Mapping[Question, Verdict],
    replies: dict[Question, Reply],
) -> _Wanted:
    bought = {}
    for key, item in wanted.items():
        if isinstance(answer := in_hand[item.question], Answer):
            cost = batch.price * queries_in(item.question)
            post(books, batch.run, batch.request_id, item, key[0], answer, cost)
            replies[item.question], bought[key] = answer.value, item
        else:
            replies[item.question] = SourceFailed(answer.reason)
    return bought


def _reserve(books: Books, batch: Batch, wanted: _Wanted, lease: str) -> dict[str, Question]:
    run, reserved = batch.run, {}
    for (text, content), item in wanted.items():
        reserved[key := secrets.token_hex(16)] = item.question
        price = batch.price * (count := queries_in(item.question))
        details = {"question": as_document(item.question), "key": key, "held_micros": price}
        entry = books.append(
            run, Outcome.SENT, details, request_id=batch.request_id, quantity=count
        )
        subject = (run.source, run.source_version, text, content)
        terms = (run.id, batch.request_id, price, entry)
        state = (lease, books.now + LEASE_SECONDS, "", str(Stage.QUEUED), False, False)
        books.insert(purchases, (key, *subject, *terms, *state))
    return reserved
