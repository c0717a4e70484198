"""What lets a run's recovery resume: its pinned inputs and its rounds."""

import secrets
from collections.abc import Mapping, Sequence, Set

import sqlalchemy as sa
from pydantic_core import from_json

from oraclust.audit import Outcome
from oraclust.errors import InvalidInput
from oraclust.wire import MAX_BATCH, Pair, Question

from ._books import Books
from ._schema import cache, rounds, runs
from ._stored import as_document, from_document, to_text
from ._values import Item, Round, RunKey


def start(
    books: Books,
    run: RunKey,
    inputs: Mapping[str, str],
    items: str,
    seed: int | None,
    known: Sequence[Question],
) -> int:
    """Pin a recovery, or check it against the one pinned, and return its seed.

    `items` is the source's fingerprint of the recovery's items, and `known` becomes round 0.
    """
    this = runs.c.id == run.id
    stored, items_then = books.execute(
        sa.select(runs.c.inputs, runs.c.fingerprint).where(this)
    ).one()
    if stored:
        pinned = from_json(stored)
        given = {**inputs, "seed": pinned["seed"] if seed is None else str(seed)}
        differences = [
            f"{name} ({pinned.get(name)} then, {given.get(name)} now)"
            for name in sorted(pinned.keys() | given.keys())
            if pinned.get(name) != given.get(name)
        ]
        if differences or items != items_then:
            raise InvalidInput(
                f"the run {run.name!r} was started with other inputs. Give the same ones, or a new "
                "name: no answer is bought twice. What differs: "
                + (", ".join(differences) or "the items in the source")
            )
        return int(pinned["seed"])

    seed = secrets.randbits(63) if seed is None else seed
    pinned = dict(sorted({**inputs, "seed": str(seed)}.items()))
    books.execute(runs.update().where(this), {"inputs": to_text(pinned), "fingerprint": items})
    books.append(run, Outcome.STARTED, pinned)
    for at in range(0, len(known), MAX_BATCH):
        record_round(books, run, Round(0), f"known-{at}", known[at : at + MAX_BATCH])
    return seed


def finish(books: Books, run: RunKey, result: Mapping[str, object]) -> None:
    """Enter `result` in the log, unless it is the one entered last."""
    this = runs.c.id == run.id
    inputs, before = books.execute(sa.select(runs.c.inputs, runs.c.result).where(this)).one()
    if inputs is None:
        raise InvalidInput(f"the run {run.name!r} has no recovery to finish")
    if (stored := to_text(result)) != before:
        books.execute(runs.update().where(this).values(result=stored))
        books.append(run, Outcome.FINISHED, {"inputs": from_json(inputs), **result})


def record_round(
    books: Books, run: RunKey, round: Round, request_id: str, questions: Sequence[Question]
) -> None:
    """Record a batch as a round, unless it was recorded when it was first sent."""
    before = sa.select(rounds.c.number).filter_by(
        run_id=run.id, number=round.number, request_id=request_id
    )
    if books.execute(before).first() is None:
        stored = to_text([as_document(question) for question in questions])
        books.insert(rounds, (run.id, round.number, request_id, stored, round.room))


def recorded_rounds(
    connection: sa.Connection, run: RunKey
) -> list[tuple[Round, str, list[Question]]]:
    """Return the round, request id and questions of each recorded batch, in order."""
    query = sa.select(rounds).filter_by(run_id=run.id).order_by(*rounds.primary_key)
    return [
        (
            Round(row.number, row.room),
            row.request_id,
            [from_document(document) for document in from_json(row.questions)],
        )
        for row in connection.execute(query)
    ]


def cached(connection: sa.Connection, run: RunKey, ids: Set[str], pairs: bool) -> list[Item]:
    """Return the cache's questions of one kind about `ids`, whatever their content was."""
    query = sa.select(cache.c.question, cache.c.content).filter_by(
        source=run.source, source_version=run.source_version
    )
    rows = connection.execution_options(yield_per=MAX_BATCH).execute(query)
    items = (Item(from_document(from_json(text)), content) for text, content in rows)
    if pairs:
        # An item paired with itself says nothing.
        return [i for i in items if isinstance(i.question, Pair) and len(ids & {*i.question}) == 2]
    return [item for item in items if item.question in ids]
