"""Runs and their totals."""

from dataclasses import replace

import sqlalchemy as sa

from oraclust.audit import Outcome
from oraclust.errors import InvalidInput, NotFound

from ._accounts import SELECT_RUNS, as_run, set_limits
from ._books import Books
from ._prepared import Prepared
from ._schema import entries, purchases, runs
from ._values import EVERYONE, Limits, Run, RunKey, Totals

_THIS = runs.c.id == sa.bindparam("run")
_KEY = Prepared(sa.select(*runs.c[RunKey._fields]).where(_THIS))
_BY_ID = Prepared(SELECT_RUNS.where(_THIS))
_BY_NAME = SELECT_RUNS.where(
    runs.c.principal == sa.bindparam("principal"), runs.c.name == sa.bindparam("name")
)
_ADD = Prepared(
    runs.update()
    .where(_THIS)
    .values({t: runs.c[t] + sa.bindparam(f"more_{t}") for t in Totals._fields})
)


def key_of(books: Books, run_id: int) -> RunKey:
    """Return the key of a run that is known to exist."""
    return RunKey(*books.run(_KEY, {"run": run_id})[0])


def by_id(books: Books, run_id: int) -> Run:
    """Return a run that is known to exist."""
    return as_run(books, books.run(_BY_ID, {"run": run_id})[0])


def by_name(database: Books | sa.Connection, principal: str, name: str) -> Run:
    """Return a run, or raise `NotFound`."""
    row = database.execute(_BY_NAME, {"principal": principal, "name": name}).first()
    if row is None:
        raise NotFound(f"there is no run named {name!r} of the principal {principal!r}")
    return as_run(database, row)


def described(connection: sa.Connection, principal: str, name: str) -> Run:
    """Return a run with the state of its open purchases, or raise `NotFound`."""
    return _with_pending(connection, by_name(connection, principal, name))


def page(
    connection: sa.Connection, principal: str, after: tuple[str, str], count: int
) -> list[Run]:
    """Return up to `count` runs whose principal and name sort `after` those."""
    order = runs.c.principal, runs.c.name
    query = SELECT_RUNS.where(sa.tuple_(*order) > after).order_by(*order).limit(count)
    if principal != EVERYONE:
        query = query.where(runs.c.principal == principal)
    rows = connection.execute(query).all()
    return [_with_pending(connection, as_run(connection, row)) for row in rows]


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
        key = by_name(books, principal, name).key
        books.append(key, Outcome.OPENED, set_limits(books, "run", str(key.id), limits))
        return by_id(books, key.id)
    if run.key.source != source:
        raise InvalidInput(
            f"the run {name!r} is on the source {run.key.source!r}, not {source!r}. "
            "Choose another name."
        )
    return run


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
        books.run(_ADD, {"run": run.id} | {f"more_{t}": amounts.get(t, 0) for t in Totals._fields})


def _with_pending(connection: sa.Connection, run: Run) -> Run:
    if not run.own.totals.held_queries:
        return run
    query = (
        sa.select(sa.func.min(entries.c.time), sa.func.max(purchases.c.trouble))
        .join_from(purchases, entries, purchases.c.entry == entries.c.sequence)
        .where(purchases.c.run_id == run.key.id)
    )
    since, trouble = connection.execute(query).one()
    return replace(run, held_since=since or "", trouble=trouble or "")
