"""What lets a run's recovery resume: its pinned inputs and its rounds."""

import secrets
from collections.abc import Mapping, Sequence, Set
from hashlib import sha256

import sqlalchemy as sa
from pydantic_core import from_json

from oraclust.audit import Outcome
from oraclust.errors import InvalidInput
from oraclust.wire import MAX_BATCH, Pair, Question, items_of

from . import _cache
from ._books import Books
from ._schema import rounds, runs
from ._stored import as_document, from_document, to_text
from ._values import Recovery, Round, RunKey

_SEED = sa.select(runs.c.seed).where(runs.c.id == sa.bindparam("run"))


def start(books: Books, run: RunKey, recovery: Recovery) -> int:
    """Pin a recovery, or check it against the one pinned, and return its seed."""
    inputs, seed, ids, pairs, items, known, size = recovery
    this = runs.c.id == run.id
    stored = books.execute(sa.select(runs).where(this)).one()
    if not stored.inputs:
        seed = secrets.randbits(63) if seed is None else seed
        pinned = dict(sorted({**inputs, "seed": str(seed)}.items()))
        books.execute(runs.update().where(this), {"inputs": to_text(pinned), "fingerprint": items})
        return _begin(books, run, pinned, seed, recovery)

    pinned = from_json(stored.inputs)
    given = {**inputs, "seed": pinned["seed"] if seed in (None, stored.seed) else str(seed)}
    _require_same(run, pinned, given, same_items=items == stored.fingerprint)
    if stored.heeded is not None:
        corrected = _cache.corrected_after(books, run, stored.heeded)
        news = {q for q in corrected if isinstance(q, Pair) == pairs and ids >= {*items_of(q)}}
        if not news:
            return int(stored.seed)
        if stored.result is None and _rewind(books, run, news, set(known)):
            books.execute(runs.update().where(this).values(heeded=size))
            return int(stored.seed)
    # The old check has shaped what is known now, so the new one must be drawn independently.
    fresh = sha256(f"{stored.seed} afresh".encode()).digest()
    return _begin(books, run, pinned, int.from_bytes(fresh[:8]) >> 1, recovery)


def _require_same(
    run: RunKey, pinned: Mapping[str, str], given: Mapping[str, str], *, same_items: bool
) -> None:
    differences = [
        f"{name} ({pinned.get(name)} then, {given.get(name)} now)"
        for name in sorted(pinned.keys() | given.keys())
        if pinned.get(name) != given.get(name)
    ]
    if differences or not same_items:
        raise InvalidInput(
            f"the run {run.name!r} was started with other inputs. Give the same ones, or a new "
            "name: no answer is bought twice. What differs: "
            + (", ".join(differences) or "the items in the source")
        )


def _begin(
    books: Books, run: RunKey, pinned: Mapping[str, str], seed: int, recovery: Recovery
) -> int:
    known, state = recovery.known, {"seed": seed, "heeded": recovery.size, "result": None}
    books.append(run, Outcome.STARTED, {**pinned, "seed": str(seed)})
    books.execute(runs.update().filter_by(id=run.id).values(state))
    books.execute(rounds.delete().filter_by(run_id=run.id))
    for at in range(0, len(known), MAX_BATCH):
        record_round(books, run, Round(0), f"known-{at}", known[at : at + MAX_BATCH])
    return seed


def _rewind(books: Books, run: RunKey, corrected: Set[Question], answered: Set[Question]) -> bool:
    """Go back to the round that asked the `corrected` questions, unless later ones have answers.

    The recovery is then just what it would have been had the source been right at once.
    """
    asked = {q: round.number for round, _, batch in recorded_rounds(books, run) for q in batch}
    back = min(asked.get(question, 0) for question in corrected)
    if not back or any(asked.get(question, 0) > back for question in answered):
        return False
    books.execute(rounds.delete().filter_by(run_id=run.id).where(rounds.c.number > back))
    return True


def finish(books: Books, run: RunKey, seed: int | None, result: Mapping[str, object]) -> None:
    """Enter `result` in the log, unless it is the one entered last."""
    _require_current(books, run, seed)
    this = runs.c.id == run.id
    query = sa.select(runs.c.inputs, runs.c.seed, runs.c.result).where(this)
    inputs, seed, before = books.execute(query).one()
    if inputs is None:
        raise InvalidInput(f"the run {run.name!r} has no recovery to finish")
    if (stored := to_text(result)) != before:
        books.execute(runs.update().where(this).values(result=stored))
        books.append(
            run, Outcome.FINISHED, {"inputs": from_json(inputs) | {"seed": str(seed)}, **result}
        )


def record_round(
    books: Books, run: RunKey, round: Round, request_id: str, questions: Sequence[Question]
) -> None:
    """Record a batch as a round, unless it was recorded when it was first sent."""
    _require_current(books, run, round.seed)
    before = sa.select(rounds.c.number).filter_by(
        run_id=run.id, number=round.number, request_id=request_id
    )
    if books.execute(before).first() is None:
        stored = to_text([as_document(question) for question in questions])
        books.insert(rounds, (run.id, round.number, request_id, stored, round.room))


def _require_current(books: Books, run: RunKey, seed: int | None) -> None:
    if seed is not None and seed != books.execute(_SEED, {"run": run.id}).scalar():
        raise InvalidInput(
            f"the recovery of the run {run.name!r} was started again after a correction. Repeat "
            "the call to join it: no answer is bought twice."
        )


def recorded_rounds(
    connection: Books | sa.Connection, run: RunKey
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
