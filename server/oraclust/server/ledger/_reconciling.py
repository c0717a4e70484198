"""Checks the other tables against the entries, in SQL, so that memory does not grow with them."""

from typing import Any

import sqlalchemy as sa

from oraclust.audit import GENESIS, Entry, Outcome
from oraclust.errors import AuditBroken

from ._database import snapshot
from ._entries import checkpoint
from ._reconciling_cache import reconcile_cache
from ._schema import budgets, entries, purchases, runs
from ._tokens import by_digest
from ._values import Limits, Totals

_ENDS = entries.c.outcome.in_([str(Outcome.BOUGHT), str(Outcome.VOIDED), str(Outcome.LOST)])
_ROWS_AT_ONCE = 1000


def reconcile(connection: sa.Connection) -> None:
    """Raise `AuditBroken` unless the invariants of the package hold, the chain's own aside."""
    snapshot(connection)
    for check in (_head, _purchases, _totals, _sources, _limits, _tokens, reconcile_cache):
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


def _sources(connection: sa.Connection) -> None:
    stored = sa.select(*runs.c["principal", "name", "source", "source_version"])
    logged = sa.select(*entries.c["principal", "run", "source", "source_version"])
    opened = logged.filter_by(outcome=str(Outcome.OPENED))
    if odd := {*connection.execute(stored)} ^ {*connection.execute(opened)}:
        raise AuditBroken(f"the run {min(odd)[1]!r} is not on the source that it was opened on")


def _limits(connection: sa.Connection) -> None:
    ids = {(row.principal, row.name): str(row.id) for row in connection.execute(sa.select(runs))}
    last: dict[tuple[str, str], Entry] = {}
    for entry in _logged(connection, Outcome.OPENED, Outcome.LIMITED):
        if entry.run:
            last["run", ids[entry.principal, entry.run]] = entry
        else:
            last[entry.details["scope"], entry.details["owner"]] = entry
    logged = {
        (*budget, unit, entry.details[key])
        for budget, entry in last.items()
        for unit, key in zip(Limits._fields, ["max_queries", "max_cost_micros"], strict=True)
        if entry.details[key] is not None
    }
    if odd := logged ^ {tuple(row) for row in connection.execute(sa.select(budgets))}:
        scope, owner, *_ = min(odd)
        name = last[scope, owner].run or owner if (scope, owner) in last else owner
        raise AuditBroken(f"the limits of the {scope} {name!r} are not those of its entries")


def _tokens(connection: sa.Connection) -> None:
    acts = _logged(connection, Outcome.GRANTED, Outcome.REVOKED)
    logged = {
        e.details["token"]: (e.details["principal"], e.details["roles"], e.outcome) for e in acts
    }
    stored = {
        t.id: (t.principal, t.roles, Outcome.REVOKED if t.revoke_time else Outcome.GRANTED)
        for t in by_digest(connection).values()
    }
    for id in sorted(logged.keys() | stored.keys()):
        if logged.get(id) != stored.get(id):
            raise AuditBroken(f"the token {id} is not as its entries say")


def _logged(connection: sa.Connection, *outcomes: Outcome) -> list[Entry]:
    query = sa.select(entries).where(entries.c.outcome.in_([*map(str, outcomes)]))
    return [*map(Entry._make, connection.execute(query.order_by(entries.c.sequence)))]
