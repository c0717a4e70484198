"""Hosted jobs. As with a purchase, only the holder of a job's lease can change it."""

from collections.abc import Collection

import sqlalchemy as sa

from oraclust.errors import InvalidInput, NotFound

from . import _runs
from ._books import Books
from ._leases import LEASE_SECONDS
from ._schema import job_labels, jobs, runs
from ._values import Job, JobState, RunKey

ACTIVE = jobs.c.state.in_([str(JobState.QUEUED), str(JobState.RUNNING)])


def of_run(database: Books | sa.Connection, run: RunKey) -> Job:
    """Return a run's job, or raise `NotFound`."""
    if (row := database.execute(sa.select(jobs).filter_by(run_id=run.id)).first()) is None:
        raise NotFound(f"the run {run.name!r} has no job")
    return Job(run, row.spec, JobState(row.state), row.report)


def queue(books: Books, run: RunKey, spec: str) -> Job:
    """Queue a job for `run`, unless it is under way."""
    if books.execute(sa.select(jobs).filter_by(run_id=run.id)).first():
        old = of_run(books, run)
        pinned = books.execute(sa.select(runs.c.inputs).filter_by(id=run.id)).scalar()
        if old.spec != spec and (old.state.active or pinned):
            raise InvalidInput(
                f"the run {run.name!r} has a job with other options. Give the same ones, or a new "
                "run's name: no answer is bought twice."
            )
        if old.state.active:
            return old
        books.execute(jobs.delete().filter_by(run_id=run.id))
    state = {"state": str(JobState.QUEUED), "report": "{}", "lease": "", "expires": 0}
    books.execute(jobs.insert().values(run_id=run.id, spec=spec, **state))
    return of_run(books, run)


def claim(books: Books, lease: str, sources: Collection[str], live: Collection[str]) -> Job | None:
    """Take a job on one of `sources` that is queued, or whose server has gone silent."""
    due = sa.select(jobs.c.run_id).join(runs).where(ACTIVE, jobs.c.expires <= books.now)
    due = due.where(runs.c.source.in_(sources), jobs.c.lease.not_in(live)).order_by(jobs.c.run_id)
    if (run_id := books.execute(due.limit(1)).scalar()) is None:
        return None
    state = {"state": str(JobState.RUNNING), "lease": lease, "expires": books.now + LEASE_SECONDS}
    books.execute(jobs.update().filter_by(run_id=run_id).values(state))
    return of_run(books, _runs.key_of(books, run_id))


def report(books: Books, lease: str, job: Job) -> bool:
    """Store a job's state and renew its lease. Return whether it is still this lease's to run."""
    this = {"run_id": job.run.id, "lease": lease}
    if (row := books.execute(sa.select(jobs).filter_by(**this)).first()) is None:
        return False
    ageing = row.expires < books.now + LEASE_SECONDS * 2 / 3
    if ageing or (row.state, row.report) != (job.state, job.report):
        expires = books.now + LEASE_SECONDS if job.state == JobState.RUNNING else 0
        values = {"state": str(job.state), "report": job.report, "expires": expires}
        books.execute(jobs.update().filter_by(**this).values(values))
    return True


def cancel(books: Books, run: RunKey) -> None:
    """End the run's job if one is under way, and with it its lease."""
    cancelled = {"state": str(JobState.CANCELLED), "lease": ""}
    books.execute(jobs.update().filter_by(run_id=run.id).where(ACTIVE).values(cancelled))


def store_labels(books: Books, lease: str, run: RunKey, part: int, labels: str) -> None:
    """Store the next part of a job's result, and drop what is left of an earlier one."""
    if books.execute(sa.select(jobs).filter_by(run_id=run.id, lease=lease)).first():
        books.execute(job_labels.delete().filter_by(run_id=run.id).where(job_labels.c.part >= part))
        books.insert(job_labels, (run.id, part, labels))


def labels(connection: sa.Connection, run: RunKey, part: int) -> tuple[str, bool]:
    """Return a part of a job's result, and whether another follows."""
    query = sa.select(job_labels.c.labels).filter_by(run_id=run.id).where(job_labels.c.part >= part)
    first, *rest = connection.scalars(query.order_by(job_labels.c.part).limit(2)).all() or ["[]"]
    return first, bool(rest)
