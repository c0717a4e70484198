"""Changes limits, and holds purchases to them."""

import sqlalchemy as sa

from oraclust.audit import Outcome
from oraclust.errors import BudgetExhausted
from oraclust.wire import from_micros

from . import _runs
from ._accounts import account, limits_of, set_limits
from ._books import Books
from ._schema import budgets, runs
from ._values import EVERYONE, Account, Limits, Run, acting

_LARGEST_TOTAL = 2**63 - 1  # that a column holds


def limit_run(books: Books, author: str, principal: str, name: str, limits: Limits) -> Run:
    """Replace those of a run's limits that are not `None` in `limits`."""
    run = _runs.by_name(books, principal, name)
    if (merged := limits.over(run.own.limits)) != run.own.limits:
        details = set_limits(books, "run", str(run.key.id), merged)
        books.append(run.key, Outcome.LIMITED, details | {"by": author})
    return _runs.by_id(books, run.key.id)


def limit_account(
    books: Books, author: str, scope: str, owner: str, limits: Limits, *, replace: bool
) -> Account:
    """Set a principal's or a source's limits. Unless `replace`, one that is `None` stays."""
    before = limits_of(books, scope, owner)
    if (limits := limits if replace else limits.over(before)) != before:
        details = {"scope": scope, "owner": owner, **set_limits(books, scope, owner, limits)}
        books.append(acting(author, owner if scope == "source" else ""), Outcome.LIMITED, details)
    return account(books, scope, owner)


def limited_accounts(connection: sa.Connection) -> list[Account]:
    """Return the accounts of the principals and sources that a limit binds."""
    query = sa.select(budgets.c.scope, budgets.c.owner).where(budgets.c.scope != "run")
    owners = {(scope, owner) for scope, owner in connection.execute(query)}
    if ("principal", EVERYONE) in owners:
        owners |= {("principal", p) for p in connection.scalars(sa.select(runs.c.principal))}
    return [account(connection, *owner) for owner in sorted(owners)]


def refusal(books: Books, run_id: int, count: int, price: int) -> BudgetExhausted | None:
    """Return why a run cannot have `count` more queries at `price`, if it cannot."""
    run = _runs.by_id(books, run_id)
    _runs.require_limit(run.own.limits, run.key.source, price)  # the price may be new
    for scope, owner, limits, totals in (run.own, *run.spanning):
        most_queries, most_money = (_LARGEST_TOTAL if n is None else n for n in limits)
        queries, money = totals.committed
        if queries + count > most_queries:
            excess = f"{queries:,} of its {most_queries:,} queries, and needs {count:,}"
        elif money + count * price > most_money:
            used, most, more = map(from_micros, (money, most_money, count * price))
            excess = f"{used} of its {most}, and needs {more}"
        else:
            continue
        return BudgetExhausted(
            f"the {scope} {owner!r} has used {excess} more. Raise its limit to go on."
        )
    return None
