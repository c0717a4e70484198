"""Checks the cache and the corrections against the entries."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from pydantic_core import from_json

from oraclust.audit import Entry, Outcome, stamp
from oraclust.errors import AuditBroken

from ._schema import cache, corrections, entries, runs
from ._stored import to_text

_ANSWERS = entries.c.outcome.in_([str(Outcome.BOUGHT), str(Outcome.CORRECTED)])


def reconcile_cache(connection: sa.Connection) -> None:
    """Raise `AuditBroken` unless the cache holds the answers that stand, and no others."""
    _cached_answers(connection)
    _times(connection)
    query = sa.select(entries).filter_by(outcome=str(Outcome.CORRECTED))
    query = query.where(entries.c.payload != "").order_by(entries.c.sequence)
    corrected = [(_subject(e), e.sequence) for e in map(Entry._make, connection.execute(query))]
    _standing_answers(connection, dict(corrected))
    listed = {tuple(row) for row in connection.execute(sa.select(corrections))}
    logged: set[tuple[Any, ...]] = {(*subject[:3], number) for subject, number in corrected}
    if odd := [row[-1] for row in listed ^ logged]:
        raise AuditBroken(f"entry {min(odd)} does not agree with the list of corrections")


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


def _times(connection: sa.Connection) -> None:
    """An answer's time decides for how long it is served."""
    times = cache.c.time, entries.c.time
    query = sa.select(sa.func.min(cache.c.entry), *times).where(cache.c.entry == entries.c.sequence)
    with connection.execute(query.group_by(*times)) as rows:
        for entry, seconds, stated in rows:
            if not 0 <= seconds < 2**37 or stamp(datetime.fromtimestamp(seconds, UTC)) != stated:
                raise AuditBroken(f"a cached answer's time is not that of entry {entry}")


def _standing_answers(connection: sa.Connection, last: dict[tuple[str, ...], int]) -> None:
    """An answer must be cached if and only if it is not older than its `last` correction."""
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
