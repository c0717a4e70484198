"""Removes what the ledger knows of one item. Costs and hashes stay."""

from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic_core import from_json

from oraclust.audit import Filter, Outcome
from oraclust.errors import InvalidInput, NotFound
from oraclust.wire import MAX_PAGE

from ._books import Books
from ._entries import checkpoint, matching
from ._jobs import ACTIVE
from ._schema import cache, corrections, entries, job_labels, jobs, purchases, rounds, runs
from ._stored import containing, mentioning, to_text
from ._values import Erasure, JobState, acting


class Mentions(NamedTuple):
    """Where an item was found, by a search that held up no writer."""

    item: str
    source: str
    entries: list[int]
    size: int
    """Of the log that was searched."""


def mentions(connection: sa.Connection, item: str, source: str) -> Mentions:
    """Search for an item. With no `source`, it must occur in only one."""
    size, query = checkpoint(connection).size, sa.select(entries.c.sequence, entries.c.source)
    found = connection.execute(query.where(*matching(Filter(item=item, source=source)))).all()
    if source and not (found or connection.execute(query.filter_by(source=source).limit(1)).all()):
        raise NotFound(f"the ledger has nothing from a source named {source!r}")
    if not source:
        stored = sa.select(runs.c.source).join(job_labels).where(_has_row(item))
        sources = sorted({row.source for row in found} | {*connection.scalars(stored)})
        if len(sources) > 1:
            raise InvalidInput(f"the sources {sources} each have an item {item!r}: name one")
        source = "".join(sources)
    return Mentions(item, source, [row.sequence for row in found], size)


def erase(books: Books, author: str, found: Mentions) -> Erasure:
    """Erase an item, and enter which entries lost their payloads, but not which item it was."""
    item, source = found.item, found.source
    its_runs = sa.select(runs.c.id).filter_by(source=source)
    _require_idle(books, item, source)
    for table in (cache, corrections):
        books.execute(
            table.delete().filter_by(source=source).where(mentioning(table.c.question, item))
        )
    asked = rounds.c.run_id.in_(its_runs) & mentioning(rounds.c.questions, item)
    spoilt = books.execute(sa.select(rounds.c.run_id).where(asked).distinct()).scalars().all()
    books.execute(rounds.delete().where(rounds.c.run_id.in_(spoilt)))
    books.execute(runs.update().where(runs.c.id.in_(spoilt)).values(heeded=None))
    _blank_failures(books, its_runs)

    details = _blank_entries(books, author, found)
    references, keys = (sorted({d[k] for d in details if d.get(k)}) for k in ("reference", "key"))
    return Erasure(source, len(details), _drop_rows(books, author, found), references, keys)


def _require_idle(books: Books, item: str, source: str) -> None:
    its_runs = sa.select(runs).filter_by(source=source)
    for busy, query in [
        (
            "a question about it",
            its_runs.join(purchases).where(mentioning(purchases.c.question, item)),
        ),
        ("a job", its_runs.join(jobs).where(ACTIVE)),
    ]:
        if run := books.execute(query).first():
            raise InvalidInput(
                f"the run {run.name!r} of {run.principal!r} has {busy} under way. Wait for that, "
                "or end it with `oraclust cancel`."
            )


def _blank_failures(books: Books, its_runs: sa.Select[Any]) -> None:
    """A failed job's message may tell of the item in any words, so each is replaced."""
    failed = sa.select(jobs).filter_by(state=str(JobState.FAILED))
    for job in books.execute(failed.where(jobs.c.run_id.in_(its_runs))).all():
        report = from_json(job.report)
        report["failure"]["message"] = "the job failed. Its reason was erased with an item."
        books.execute(jobs.update().filter_by(run_id=job.run_id).values(report=to_text(report)))


def _blank_entries(books: Books, author: str, found: Mentions) -> list[dict[str, str]]:
    newer = sa.select(entries.c.sequence).where(entries.c.sequence > found.size)
    newer = newer.where(*matching(Filter(item=found.item)), entries.c.source == found.source)
    numbers, details = sorted({*found.entries, *books.execute(newer).scalars()}), []
    for at in range(0, len(numbers), MAX_PAGE):
        these = entries.c.sequence.in_(numbers[at : at + MAX_PAGE]) & (entries.c.payload != "")
        if rows := books.execute(
            sa.select(entries.c.sequence, entries.c.payload).where(these)
        ).all():
            details += [from_json(row.payload) for row in rows]
            books.execute(entries.update().where(these).values(salt="", payload=""))
            listed = {"entries": sorted(row.sequence for row in rows)}
            books.append(acting(author, found.source), Outcome.ERASED, listed)
    return details


def _drop_rows(books: Books, author: str, found: Mentions) -> int:
    query = (
        sa.select(job_labels).join(runs).where(runs.c.source == found.source, _has_row(found.item))
    )
    parts = books.execute(query).all()
    for run_id, part, labels in parts:
        kept = to_text([row for row in from_json(labels) if row[0] != found.item])
        books.execute(job_labels.update().filter_by(run_id=run_id, part=part).values(labels=kept))
    if parts:
        details = {"entries": [], "results": len(parts)}
        books.append(acting(author, found.source), Outcome.ERASED, details)
    return len(parts)


def _has_row(item: str) -> sa.ColumnElement[bool]:
    return containing(job_labels.c.labels, f"[{to_text(item)},")
