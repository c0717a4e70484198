"""Runs, their budgets and their totals."""

from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from oraclust.audit import Outcome
from oraclust.errors import InvalidInput, NotFound

from ._books import Books
from ._schema import budgets, entries, purchases, runs
from ._values import Limits, Run, RunKey

_TOTALS = ("queries", "cached", "cost", "held_queries", "held_cost")

SELECT_RUNS = sa.select(
    *runs.c[RunKey._fields],
    *(
        sa.select(budgets.c.amount)
        .where(budgets.c.scope == "run", budgets.c.owner == sa.cast(runs.c.id, sa.Text))
        .where(budgets.c.unit == unit)
        .scalar_subquery()
        for unit in Limits._fields
    ),
    *runs.c[_TOTALS],
)
_BY_ID = SELECT_RUNS.where(runs.c.id == sa.bindparam("run"))
_BY_NAME = SELECT_RUNS.where(
    runs.c.principal == sa.bindparam("principal"), runs.c.name == sa.bindparam("name")
)
_ADD = (
    runs.update()
    .where(runs.c.id == sa.bindparam("run"))
    .values({total: runs.c[total] + sa.bindparam(f"more_{total}") for total in _TOTALS})
)


def as_run(row: sa.Row[Any]) -> Run:
    """Return a row of `SELECT_RUNS` as a value."""
    values: tuple[Any, ...] = tuple(row)
    return Run(RunKey(*values[:5]), Limits(*values[5:7]), *values[7:])


def by_id(books: Books, run_id: int) -> Run:
    """Return a run that is known to exist."""
    return as_run(books.execute(_BY_ID, {"run": run_id}).one())


def by_name(database: Books | sa.Connection, principal: str, name: str) -> Run:
    """Return a run, or raise `NotFound`."""
    row = database.execute(_BY_NAME, {"principal": principal, "name": name}).first()
    if row is None:
        raise NotFound(f"there is no run named {name!r}")
    return as_run(row)


def explained(connection: sa.Connection, run: Run) -> Run:
    """Return `run` with the age and the trouble of its open purchases."""
    if not run.held_queries:
        return run
    query = (
        sa.select(sa.func.min(entries.c.time), sa.func.max(purchases.c.trouble))
        .join_from(purchases, entries, purchases.c.entry == entries.c.sequence)
        .where(purchases.c.run_id == run.key.id)
    )
    since, trouble = connection.execute(query).one()
    return replace(run, held_since=since or "", trouble=trouble or "")


def create(
    books: Books, principal: str, name: str, source: str, version: str, limits: Limits, price: int
) -> Run:
    """Return the run of this name, which is created if it does not exist."""
    try:
        run = by_name(books, principal, name)
    except NotFound:
        require_limit(limits, source, price)
        identity = {"principal": principal, "name": name, "source": source}
        books.execute(runs.insert(), {**identity, "source_version": version})
        return _set_limits(books, by_name(books, principal, name), limits, Outcome.OPENED)
    if run.key.source != source:
        raise InvalidInput(
            f"the run {name!r} is on the source {run.key.source!r}, not {source!r}. "
            "Choose another name."
        )
    return run


def limit(books: Books, principal: str, name: str, limits: Limits) -> Run:
    """Replace those of a run's limits that are not `None` in `limits`."""
    run = by_name(books, principal, name)
    merged = Limits(*(o if n is None else n for o, n in zip(run.limits, limits, strict=True)))
    return run if merged == run.limits else _set_limits(books, run, merged, Outcome.LIMITED)


def require_limit(limits: Limits, source: str, price: int) -> None:
    """Raise `InvalidInput` if a run could spend money without end."""
    if price and limits == Limits():
        raise InvalidInput(
            f"the source {source!r} has a price, so a run on it needs a limit: "
            "give max_cost or max_queries"
        )


def add(books: Books, run: RunKey, **amounts: int) -> None:
    """Add `amounts` to those of the run's totals that they name."""
    if any(amounts.values()):
        books.execute(_ADD, {"run": run.id} | {f"more_{t}": amounts.get(t, 0) for t in _TOTALS})


def _set_limits(books: Books, run: Run, limits: Limits, outcome: Outcome) -> Run:
    owner = {"scope": "run", "owner": str(run.key.id)}
    books.execute(budgets.delete().filter_by(**owner))
    for unit, amount in limits._asdict().items():
        if amount is not None:
            books.execute(budgets.insert(), {**owner, "unit": unit, "amount": amount})
    books.append(run.key, outcome, {"max_queries": limits.queries, "max_cost_micros": limits.money})
    return by_id(books, run.key.id)
