"""Reads the log."""

import sqlalchemy as sa

from oraclust.audit import Checkpoint, Entry, Filter, Outcome

from ._schema import entries, head
from ._stored import mentioning

_ABOUT_QUESTIONS = [
    *map(str, [Outcome.SENT, Outcome.BOUGHT, Outcome.CACHED]),
    *map(str, [Outcome.VOIDED, Outcome.LOST, Outcome.CORRECTED]),
]


def checkpoint(connection: sa.Connection) -> Checkpoint:
    """Return the end of the chain."""
    return Checkpoint(*connection.execute(sa.select(head.c.size, head.c.hash)).one())


def page(
    connection: sa.Connection, wanted: Filter, after: int, count: int, last: int = 0
) -> tuple[list[Entry], int]:
    """Return up to `count` entries beyond `after`, or if `last` is set from so many before the end.

    The number is how far the log is known to have no other, if fewer than `count` were found.
    """
    size, conditions = checkpoint(connection).size, matching(wanted)
    if last:
        newest = (
            sa.select(entries.c.sequence).where(*conditions).order_by(entries.c.sequence.desc())
        )
        after = connection.scalar(newest.offset(last).limit(1)) or 0
    query = sa.select(entries).where(*conditions, entries.c.sequence > after)
    found = [*map(Entry._make, connection.execute(query.order_by(entries.c.sequence).limit(count)))]
    return found, max(after, size, *(entry.sequence for entry in found[-1:]))


def matching(wanted: Filter) -> list[sa.ColumnElement[bool]]:
    """Return the conditions on `entries` that a filter sets."""
    fields = {name: getattr(wanted, name) for name in ("run", "principal", "source", "outcome")}
    conditions = [entries.c[name] == value for name, value in fields.items() if value]
    if wanted.since:
        conditions.append(entries.c.time >= wanted.since)
    if wanted.until:
        conditions.append(entries.c.time < wanted.until)
    if wanted.item:
        conditions += [
            entries.c.outcome.in_(_ABOUT_QUESTIONS),
            mentioning(entries.c.payload, wanted.item),
        ]
    return conditions
