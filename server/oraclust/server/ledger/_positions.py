"""Which samples a block of pulls is. Each position of an arm is given out once in a run."""

from collections.abc import Iterable
from dataclasses import replace

import sqlalchemy as sa
from pydantic_core import from_json

from oraclust.wire import Block, Question

from ._books import Books
from ._prepared import LISTED, Prepared
from ._schema import positions, purchases
from ._stored import from_document
from ._values import Batch, Item, RunKey

_THESE = (positions.c.run_id == sa.bindparam("run")) & positions.c.arm.in_(LISTED)
_NEXT = Prepared(sa.select(positions.c.arm, positions.c.position).where(_THESE))
_FORGET = Prepared(positions.delete().where(_THESE))
_OPEN = sa.select(purchases.c.question).where(
    purchases.c.run_id == sa.bindparam("run"), purchases.c.request_id == sa.bindparam("request")
)


def placed(connection: sa.Connection, batch: Batch) -> Batch:
    """Return `batch` with each block where its request's open purchase is, or else at the end."""
    if not (blocks := _blocks(item.question for item in batch.items)):
        return batch
    run, owner = batch.run.id, f"{batch.run.principal}/{batch.run.name}"
    ends = dict(_NEXT.run(connection, {"run": run}, [block.arm for block in blocks]))
    rows = connection.execute(_OPEN, {"run": run, "request": batch.request_id})
    sent = {(block := from_document(from_json(text), owner)): block for text in rows.scalars()}
    found = [sent.get(b) or Block(b.arm, b.count, ends.get(b.arm, 0), owner) for b in blocks]
    return replace(batch, items=[Item(block, owner) for block in found])


def advance(books: Books, run: RunKey, questions: Iterable[Question]) -> None:
    """Note that the run has had the blocks among `questions`."""
    if blocks := _blocks(questions):
        books.run(_FORGET, {"run": run.id}, [block.arm for block in blocks])
        for block in blocks:
            books.insert(positions, (run.id, block.arm, block.first + block.count))


def _blocks(questions: Iterable[Question]) -> list[Block]:
    return [question for question in questions if isinstance(question, Block)]
