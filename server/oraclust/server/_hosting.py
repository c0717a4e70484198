"""Runs jobs, each in a process of its own, so that its arithmetic holds up no query.

That process, `oraclust.worker`, is an ordinary client of this server, with a lent token for the
job's principal. So a job keeps every promise, and resumes, just as any recovery does.
"""

import asyncio
import json
import secrets
import signal
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from structlog.typing import FilteringBoundLogger

from oraclust.errors import Unavailable

from ._access import Access, Caller, Role
from ._metrics import Metrics
from ._oracle import Oracle
from .ledger import Job, JobState, Ledger

_TICK_SECONDS = 0.5
_LONGEST_LINE = 2**25


class Host:
    """Takes jobs from the ledger. Its workers reach this server at `address`."""

    def __init__(
        self,
        oracle: Oracle,
        access: Access,
        address: str,
        metrics: Metrics,
        log: FilteringBoundLogger,
    ) -> None:
        self._ledger, self._sources = oracle.ledger, list(oracle.sources)
        self._access, self._address, self._metrics, self._log = access, address, metrics, log
        self._leases: set[str] = set()

    @asynccontextmanager
    async def open(self, most: int) -> AsyncIterator[None]:
        """Run up to `most` jobs at once. On leaving, put them back in the queue."""
        self._metrics.jobs.set_function(self._leases.__len__)
        slots = asyncio.Semaphore(most)

        async def attend(job: Job, lease: str) -> None:
            try:
                await self._attend(job, lease)
            except Exception as error:  # its lease runs out, and it is tried again
                self._log.error(
                    "job interrupted", run=job.run.name, request_id=lease, exc_info=error
                )
            finally:
                self._leases.discard(lease)
                slots.release()

        async def take_jobs() -> None:
            async with asyncio.TaskGroup() as jobs:
                while await slots.acquire():
                    job, lease = await self._next_job()
                    jobs.create_task(attend(job, lease))

        taking = asyncio.create_task(take_jobs())
        try:
            yield
        finally:
            taking.cancel()
            await asyncio.wait([taking])

    async def _next_job(self) -> tuple[Job, str]:
        while True:
            lease = secrets.token_hex(8)
            with suppress(Unavailable):
                if job := await self._ledger.claim_job(lease, self._sources, list(self._leases)):
                    self._leases.add(lease)
                    return job, lease
            await asyncio.sleep(_TICK_SECONDS)

    async def _attend(self, job: Job, lease: str) -> None:
        log = self._log.bind(principal=job.run.principal, run=job.run.name, request_id=lease)
        log.info("job started")
        caller = Caller(job.run.principal, [f"{Role.QUERY}:{job.run.source}"])
        with self._access.lending(caller) as token:
            order = {
                "address": self._address,
                "token": token,
                "run": job.run.name,
                "spec": job.spec,
            }
            async with _worker(order) as process:
                attempt = _Attempt(self._ledger, job, lease)
                kept = await attempt.follow(process)
        log.info("job ended" if kept else "job given up", state=attempt.job.state)
        if not kept and (await self._ledger.job(job.run)).state == JobState.CANCELLED:
            await self._ledger.cancel(job.run.principal, job.run, abandon=False)  # its last round


class _Attempt:
    """One worker's go at a job."""

    def __init__(self, ledger: Ledger, job: Job, lease: str) -> None:
        self._ledger, self.job, self._lease = ledger, job, lease

    async def follow(self, process: Process) -> bool:
        """Store what the worker says until it ends. Return `False` if the lease is lost first."""
        listening = asyncio.create_task(self._listen(process))
        try:
            while True:
                ended, _ = await asyncio.wait([listening], timeout=_TICK_SECONDS)
                with suppress(Unavailable):
                    kept = await self._ledger.report_job(self._lease, self.job)
                    if ended:
                        listening.result()
                    if ended or not kept:
                        return kept
                await asyncio.sleep(_TICK_SECONDS if ended else 0)
        except asyncio.CancelledError:
            if self.job.state.active:
                self.job = self.job._replace(state=JobState.QUEUED)
            with suppress(Unavailable):
                await self._ledger.report_job(self._lease, self.job)
            raise
        finally:
            listening.cancel()

    async def _listen(self, process: Process) -> None:
        assert process.stdout
        part = 0
        async for line in process.stdout:
            kind, _, document = line.decode().partition(" ")
            if not document.endswith("\n"):
                break  # it died in the middle of a line
            if kind == "labels":
                await self._store(part, document.strip())
                part += 1
            elif kind in list(JobState):  # and not something that a library printed
                self.job = self.job._replace(state=JobState(kind), report=document.strip())
        status = await process.wait()
        if self.job.state.active and status == -signal.SIGTERM:  # the whole service is stopping
            self.job = self.job._replace(state=JobState.QUEUED)
        elif self.job.state.active:
            message = f"the job's process ended with the status {status}. It may need more memory."
            report = json.dumps({"failure": {"message": message}})
            self.job = self.job._replace(state=JobState.FAILED, report=report)

    async def _store(self, part: int, labels: str) -> None:
        while True:
            with suppress(Unavailable):
                return await self._ledger.store_labels(self._lease, self.job.run, part, labels)
            await asyncio.sleep(_TICK_SECONDS)


@asynccontextmanager
async def _worker(order: dict[str, str]) -> AsyncIterator[Process]:
    command = sys.executable, "-P", "-m", "oraclust.worker"
    process = await asyncio.create_subprocess_exec(
        *command, stdin=PIPE, stdout=PIPE, limit=_LONGEST_LINE, start_new_session=True
    )
    assert process.stdin
    try:
        process.stdin.write(json.dumps(order).encode() + b"\n")
        yield process
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        process.stdin.close()
        await process.communicate()
