"""Reads what runs, principals and sources have spent, and may spend."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from ._books import Books
from ._schema import budgets, runs
from ._values import EVERYONE, Account, Limits, Run, RunKey, Totals

_TOTALS = runs.c[Totals._fields]
_SPANNING = sa.exists().where((budgets.c.scope == "principal") | (budgets.c.scope == "source"))

SELECT_RUNS = sa.select(
    *runs.c[RunKey._fields],
    *(
        sa.select(budgets.c.amount)
        .where(budgets.c.scope == "run", budgets.c.owner == sa.cast(runs.c.id, sa.Text))
        .where(budgets.c.unit == unit)
        .scalar_subquery()
        for unit in Limits._fields
    ),
    *_TOTALS,
    _SPANNING,
)


def as_run(database: Books | sa.Connection, row: Sequence[Any]) -> Run:
    """Return a row of `SELECT_RUNS` as a value."""
    values: tuple[Any, ...] = tuple(row)
    key, spanning = RunKey(*values[:5]), []
    if values[-1]:  # which spares most ledgers these queries
        spanning = [
            account(database, "principal", key.principal),
            account(database, "source", key.source),
        ]
    own_account = Account("run", key.name, Limits(*values[5:7]), Totals(*values[7:12]))
    return Run(key, own_account, spanning)


def limits_of(database: Books | sa.Connection, scope: str, owner: str) -> Limits:
    """Return a budget's limits."""
    query = sa.select(budgets.c.unit, budgets.c.amount).filter_by(scope=scope, owner=owner)
    return Limits(**dict(database.execute(query).all()))


def account(database: Books | sa.Connection, scope: str, owner: str) -> Account:
    """Return a principal's or a source's account: the limits that bind it, and its runs' sum."""
    limits = limits_of(database, scope, owner)
    if scope == "principal":
        limits = limits.over(limits_of(database, scope, EVERYONE))
    sums = database.execute(sa.select(*map(sa.func.sum, _TOTALS)).where(runs.c[scope] == owner))
    return Account(scope, owner, limits, Totals(*(int(n or 0) for n in sums.one())))


def set_limits(books: Books, scope: str, owner: str, limits: Limits) -> dict[str, object]:
    """Store a budget's limits, and return them as an entry's details."""
    books.execute(budgets.delete().filter_by(scope=scope, owner=owner))
    for unit, amount in limits._asdict().items():
        if amount is not None:
            books.execute(
                budgets.insert().values(scope=scope, owner=owner, unit=unit, amount=amount)
            )
    return {"max_queries": limits.queries, "max_cost_micros": limits.money}
