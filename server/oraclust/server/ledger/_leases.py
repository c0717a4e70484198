"""Which server may act on an open purchase, and how far it has come."""

from collections.abc import Collection

import sqlalchemy as sa
from pydantic_core import from_json

from oraclust.wire import MAX_BATCH

from ._books import Books
from ._schema import purchases
from ._stored import from_document
from ._values import Item, Orphan, Stage

LEASE_SECONDS = 15.0
"""How long a server may be silent before another takes over its purchases."""


def move(
    books: Books, lease: str, keys: Collection[str], stage: Stage, trouble: str = ""
) -> list[str]:
    """Set the stage of those `keys` that are still under `lease` and wanted. Return them."""
    ours = (purchases.c.lease == lease) & purchases.c.key.in_(keys) & ~purchases.c.cancelled
    update = (
        purchases.update()
        .where(ours)
        .values(stage=str(stage), trouble=trouble)
        .returning(purchases.c.key)
    )
    return list(books.execute(update).scalars())


def take_over(books: Books, source: str, lease: str, live: Collection[str]) -> dict[str, Orphan]:
    """Renew the `live` leases, then move the source's expired purchases to `lease`, by key."""
    ours, expires = purchases.c.source == source, books.now + LEASE_SECONDS
    ageing = purchases.c.expires < books.now + LEASE_SECONDS * 2 / 3
    books.execute(
        purchases.update().where(ours, ageing, purchases.c.lease.in_(live)).values(expires=expires)
    )
    expired = books.execute(
        sa.select(purchases)
        .where(ours, purchases.c.expires <= books.now)
        .order_by(purchases.c.expires, purchases.c.entry)
        .limit(MAX_BATCH)
    ).all()
    if expired:
        # Trouble fails those who ask about a purchase in doubt. Now they should await the outcome.
        trouble = sa.case((purchases.c.stage != str(Stage.PENDING), ""), else_=purchases.c.trouble)
        claimed = purchases.update().where(purchases.c.key.in_([row.key for row in expired]))
        books.execute(
            claimed.values(
                lease=lease, expires=expires, trouble=trouble, withdrawing=purchases.c.cancelled
            )
        )
    return {
        row.key: Orphan(
            Item(from_document(from_json(row.question), row.content), row.content),
            row.source_version,
            Stage(row.stage),
            row.cancelled,
        )
        for row in expired
    }


def pending(connection: sa.Connection) -> dict[str, int]:
    """Return the number of open purchases, by source."""
    query = sa.select(purchases.c.source, sa.func.count()).group_by(purchases.c.source)
    return dict(connection.execute(query).all())
