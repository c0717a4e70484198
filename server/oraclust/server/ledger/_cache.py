"""The answers that stand: who may use them, and how they are corrected."""

from collections.abc import Iterable, Sequence, Set
from operator import attrgetter
from typing import Any

import sqlalchemy as sa
from pydantic_core import from_json

from oraclust.audit import Outcome
from oraclust.errors import InvalidInput, NotFound
from oraclust.wire import MAX_BATCH, Block, Pair, Question, Value, items_of

from ..sources import Answer
from ._books import Books
from ._prepared import LISTED, Prepared
from ._schema import cache, corrections, purchases
from ._stored import as_document, as_text, from_document, to_text
from ._values import NO_RUN, Item, RunKey


def by_question(table: sa.Table, *columns: str) -> Prepared:
    """Return a query for `find`, which selects these columns after the question."""
    query = sa.select(*table.c["question", *columns]).where(
        table.c.source == sa.bindparam("source"),
        table.c.source_version == sa.bindparam("version"),
        table.c.question.in_(LISTED),
    )
    return Prepared(query)


_CORRECTED = by_question(corrections, "entry")


def find(books: Books, query: Prepared, run: RunKey, texts: Sequence[str]) -> list[Any]:
    """Return the rows about some of a source's questions, given in their stored form."""
    where = {"source": run.source, "version": run.source_version}
    return books.run(query, where, texts) if texts else []


def add(books: Books, run: RunKey, text: str, content: str, answer: Value, entry: int) -> None:
    """Keep the answer that `entry` records."""
    key = (run.source, run.source_version, text, content, run.id)
    books.insert(cache, (*key, to_text(answer), entry, books.now))


def usable(
    rows: Iterable[sa.Row[Any]],
    run: RunKey,
    now: float,
    cache_for: float | None,
    since: int | None = None,
) -> list[sa.Row[Any]]:
    """Return the cached answers that `run` may have: its own for good, and then the newest.

    One that was bought `since` it began to wait is as fresh as any that it could buy.
    """

    def fresh(row: sa.Row[Any]) -> bool:
        awaited = since is not None and row.entry > since
        return cache_for is None or awaited or 0 <= now - row.time < cache_for

    rows = (row for row in rows if row.run_id in (run.id, NO_RUN) or fresh(row))
    return sorted(rows, key=lambda row: (row.run_id != run.id, -row.entry))


def about(
    connection: sa.Connection,
    run: RunKey,
    ids: Set[str],
    now: float,
    cache_for: float | None,
    *,
    pairs: bool,
) -> list[Item]:
    """Return the usable labels or pairs of `ids`, whatever their content was."""

    def wanted(question: Question) -> bool:  # an item paired with itself says nothing
        return isinstance(question, Pair) == pairs and len(ids & {*items_of(question)}) == 1 + pairs

    query = sa.select(*cache.c["question", "content", "run_id", "entry", "time"]).filter_by(
        source=run.source, source_version=run.source_version
    )
    rows = connection.execution_options(yield_per=MAX_BATCH).execute(query)
    ours = usable((row for row in rows if wanted(_question(row))), run, now, cache_for)
    return [Item(_question(row), row.content) for row in sorted(ours, key=attrgetter("question"))]


def correct(books: Books, author: RunKey, item: Item, new: Answer | None, reason: str) -> None:
    """Put `new` in the place of all answers to a question, or for `None` withdraw them."""
    text = as_text(item.question)
    place = {"source": author.source, "source_version": author.source_version, "question": text}
    exact = {**place, "content": item.content}
    if books.execute(sa.select(purchases.c.key).filter_by(**exact)).first():
        raise InvalidInput("the source has that question now. Wait for it, or cancel it first.")
    old = books.execute(sa.select(cache).filter_by(**exact).order_by(cache.c.entry.desc())).first()
    if not (old or new):
        if corrected(books, author, [item.question]):
            return  # it was withdrawn before
        raise NotFound(f"there is no answer about {' and '.join(items_of(item.question))}")
    if old and new and (old.run_id, old.answer) == (NO_RUN, to_text(new.value)):
        return

    subject = {"question": as_document(item.question), "content": item.content}
    change: dict[str, object] = {"answer": new.value} if new else {"withdrawn": True}
    details = {**subject, **change, "reason": reason}
    entry = books.append(author, Outcome.CORRECTED, details, supersedes=old.entry if old else 0)
    books.execute(cache.delete().filter_by(**exact))
    books.insert(corrections, (*place.values(), entry))
    if new:
        add(books, author, text, item.content, new.value, entry)


def corrected(books: Books, run: RunKey, questions: Sequence[Question]) -> dict[Question, int]:
    """Return the entry of the last correction, for those of `questions` that have one."""
    texts = [as_text(question) for question in questions if not isinstance(question, Block)]
    return {_question(row): row.entry for row in sorted(find(books, _CORRECTED, run, texts))}


def corrected_after(books: Books, run: RunKey, entry: int) -> list[Question]:
    """Return the questions to the run's source that were corrected after `entry`."""
    query = sa.select(corrections).filter_by(source=run.source, source_version=run.source_version)
    return list(map(_question, books.execute(query.where(corrections.c.entry > entry))))


def nearest_label(connection: sa.Connection, source: str, version: str, text: str) -> Value:
    """Return the label that the source has given and that reads as `text`, or else any other."""
    query = sa.select(cache.c.answer).filter_by(source=source, source_version=version).limit(1)
    query = query.where(cache.c.question.startswith('{"label"'), cache.c.answer != "null")
    alike = query.where(cache.c.answer.in_([text, to_text(text)]))
    label: Value = from_json(connection.scalar(alike) or connection.scalar(query) or "null")
    return label


def _question(row: sa.Row[Any]) -> Question:
    return from_document(from_json(row.question))
