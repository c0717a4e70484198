"""Checks the other tables against the entries, in SQL, so that memory does not grow with them."""

from typing import Any

import sqlalchemy as sa
from pydantic_core import from_json

from oraclust.audit import GENESIS, Entry, Outcome
from oraclust.errors import AuditBroken

from ._database import snapshot
from ._entries import checkpoint
from ._schema import cache, entries, purchases, runs
from ._stored import to_text
from ._values import Totals

_ANSWERS = entries.c.outcome.in_([str(Outcome.BOUGHT), str(Outcome.CORRECTED)])
_ENDS = entries.c.outcome.in_([str(Outcome.BOUGHT), str(Outcome.VOIDED), str(Outcome.LOST)])
_ROWS_AT_ONCE = 1000


def reconcile(connection: sa.Connection) -> None:
    """Raise `AuditBroken` unless the invariants of the package hold, the chain's own aside."""
    snapshot(connection)
    for check in (_head, _purchases, _totals, _cached_answers, _standing_answers):
        check(connection.execution_options(yield_per=_ROWS_AT_ONCE))


def _head(connection: sa.Connection) -> None:
    query = sa.select(entries.c.sequence, entries.c.hash).order_by(entries.c.sequence.desc())
    size, hash = connection.execute(query.limit(1)).first() or (0, GENESIS)
    if (recorded := checkpoint(connection)) != (size, hash):
        place = min(size, recorded.size) + (size != recorded.size)
        raise AuditBroken(f"entry {place} is missing or new: the ledger ends at {recorded.size}")


def _purchases(connection: sa.Connection) -> None:
    sent = sa.select(entries.c.sequence).filter_by(outcome=str(Outcome.SENT))
    unsettled = sa.except_(sent, sa.select(entries.c.supersedes).where(_ENDS))
    logged, held = (
        set(connection.scalars(query)) for query in (unsettled, sa.select(purchases.c.entry))
    )
    if logged != held:
        raise AuditBroken(f"entry {min(logged ^ held)} does not agree with the open purchases")


def _totals(connection: sa.Connection) -> None:
    def counted(*outcomes: Outcome) -> Any:
        return sa.case((entries.c.outcome.in_([*map(str, outcomes)]), entries.c.quantity), else_=0)

    def sums(*columns: Any) -> Any:
        owner = entries.c.principal, entries.c.run
        return (
            sa.select(*owner, *map(sa.func.sum, columns))
            .where(entries.c.run != "")
            .group_by(*owner)
        )

    spent = sums(
        counted(Outcome.BOUGHT, Outcome.LOST), counted(Outcome.CACHED), entries.c.cost_micros
    )
    held = sums(entries.c.quantity, purchases.c.price).where(
        purchases.c.entry == entries.c.sequence
    )
    stored = sa.select(runs.c.principal, runs.c.name, *runs.c[Totals._fields])
    spending, holding, totals = (
        {tuple(row[:2]): tuple(map(int, row[2:])) for row in connection.execute(query)}
        for query in (spent, held, stored)
    )
    for run in sorted(spending.keys() | totals.keys()):
        if totals.get(run) != (*spending.get(run, ()), *holding.get(run, (0, 0))):
            raise AuditBroken(f"the totals of the run {run[1]!r} are not those of its entries")


def _cached_answers(connection: sa.Connection) -> None:
    """Each must be what its entry says. The query passes nearly all, and leaves the rest to us."""
    opening = (
        '{"question":'
        + cache.c.question
        + ',"content":"'
        + cache.c.content
        + '","answer":'
        + cache.c.answer
    )
    start = sa.func.substr(entries.c.payload, 1, sa.func.length(opening) + 1)
    placed = sa.and_(
        _ANSWERS,
        entries.c.source == cache.c.source,
        entries.c.source_version == cache.c.source_version,
        entries.c.run == sa.func.coalesce(runs.c.name, ""),
    )
    query = (
        sa.select(cache, entries.c.payload)
        .outerjoin(runs, runs.c.id == cache.c.run_id)
        .outerjoin(entries, (entries.c.sequence == cache.c.entry) & placed)
        .where(entries.c.payload.is_(None) | start.not_in([opening + ",", opening + "}"]))
    )
    with connection.execute(query) as doubtful:
        for row in doubtful:
            said = from_json(row.payload or "{}")
            stated = (
                to_text(said.get("question")),
                said.get("content"),
                to_text(said.get("answer", {})),
            )
            if stated != (row.question, row.content, row.answer):
                raise AuditBroken(f"a cached answer does not match entry {row.entry}")


def _standing_answers(connection: sa.Connection) -> None:
    """An answer must be cached if and only if no correction of it follows."""
    last = {}
    corrected = (
        sa.select(entries).filter_by(outcome=str(Outcome.CORRECTED)).where(entries.c.payload != "")
    )
    for entry in map(Entry._make, connection.execute(corrected.order_by(entries.c.sequence))):
        last[_subject(entry)] = entry.sequence
    names = "source", "source_version", "question", "content"
    for subject, correction in last.items():
        older = sa.select(sa.func.min(cache.c.entry)).filter_by(
            **dict(zip(names, subject, strict=True))
        )
        if (oldest := connection.scalar(older) or correction) < correction:
            raise AuditBroken(f"entry {oldest} is still cached, though it was corrected")

    facts = sa.select(entries.c.sequence).where(_ANSWERS, entries.c.payload != "")
    facts = facts.where(~entries.c.payload.startswith('{"question":{"arm"'))
    uncached = sa.except_(facts, sa.select(cache.c.entry))
    with connection.execute(sa.select(entries).where(entries.c.sequence.in_(uncached))) as rows:
        for entry in map(Entry._make, rows):
            if "answer" in entry.details and last.get(_subject(entry), 0) <= entry.sequence:
                raise AuditBroken(f"the answer of entry {entry.sequence} is gone from the cache")


def _subject(entry: Entry) -> tuple[str, ...]:
    said = entry.details
    return entry.source, entry.source_version, to_text(said["question"]), said["content"]
