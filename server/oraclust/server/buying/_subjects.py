"""A question as its source has it now: the content of its items, and its price."""

from collections.abc import Sequence
from functools import partial

from oraclust.errors import InvalidInput
from oraclust.wire import Block, Pair, Question, check_ids, items_of, to_micros

from ..ledger import Item, Orphan
from ..sources import Source


async def items_now(source: Source, questions: Sequence[Question]) -> list[Item]:
    """Return each question with the present content of what it is about."""
    ids = [item for question in questions for item in items_of(question)]
    check_ids(ids)
    content = partial(next, iter(await source.contents(ids)))
    return [
        Item(q, f"{content()} {content()}" if isinstance(q, Pair) else content()) for q in questions
    ]


async def is_current(source: Source, orphan: Orphan) -> bool:
    """Return whether a purchase, if it were sent now, would ask what it asked then."""
    if orphan.source_version != source.version:
        return False
    try:
        now = await items_now(source, [orphan.item.question])
    except InvalidInput:
        return False
    return isinstance(orphan.item.question, Block) or now == [orphan.item]


def price_of(source: Source, questions: Sequence[Question] = ()) -> int:
    """Return what to hold for each query among `questions`, in millionths."""
    doubled = source.metered and any(isinstance(question, Pair) for question in questions)
    return to_micros("price", source.price) * (1 + doubled)
