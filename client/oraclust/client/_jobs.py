"""Hosted jobs. The methods of `Job` are documented there."""

from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oraclust import wire
from oraclust.errors import InvalidInput, OraclustError
from oraclust.recovery import ArmOptions, Options, Origin, Progress, Usage
from oraclust.v1 import job_pb2 as pb

from ._core import Core

_WATCH_SECONDS = 0.2


@dataclass(frozen=True)
class JobStatus:
    """How far a job has come."""

    state: str
    """One of queued, running, succeeded, failed and cancelled."""
    progress: Progress | None

    @property
    def ended(self) -> bool:
        """Whether it is neither queued nor running."""
        return self.state not in ("queued", "running")


@dataclass(frozen=True)
class Claim:
    """A job's guarantee. `str()` is one plain sentence."""

    assumption: str
    max_error: float | None
    confidence: float | None
    unlabelled: int
    sentence: str

    def __str__(self) -> str:
        return self.sentence


@dataclass(frozen=True, eq=False)
class JobResult:
    """A label and an origin for each of `ids`, as in the library's results."""

    ids: list[str] = field(repr=False)
    labels: NDArray[np.object_] = field(repr=False)
    origin: NDArray[np.object_] = field(repr=False)
    guarantee: Claim
    usage: Usage
    seed: int
    centers: NDArray[np.floating[Any]] | None = field(repr=False)
    """For arms, the mean of each group."""


async def submit(core: Core, run: str, options: Mapping[str, Any], seed: int | None) -> None:
    kind = ArmOptions if options.keys() & {"k", "sigma"} else Options
    if unknown := options.keys() - {option.name for option in fields(kind)}:
        raise InvalidInput(f"a hosted job has no option {min(unknown)!r}")
    checked = (
        ArmOptions(**{"k": 0, "sigma": 0, **options}) if kind is ArmOptions else Options(**options)
    )
    request = pb.StartJobRequest(run=run, spec=wire.encode_spec(checked, seed))
    await core.connection.call("StartJob", request)


async def status(core: Core, run: str) -> JobStatus:
    return _status(await _job(core, run))


async def watch(core: Core, run: str) -> AsyncIterator[JobStatus]:
    yield (last := await status(core, run))
    while not last.ended:
        await core.connection.sleep(_WATCH_SECONDS)
        if (now := await status(core, run)) != last:
            yield (last := now)


async def cancel(core: Core, run: str) -> JobStatus:
    return _status((await core.connection.call("CancelJob", pb.CancelJobRequest(run=run))).job)


async def result(core: Core, run: str) -> JobResult:
    while not _status(job := await _job(core, run)).ended:
        await core.connection.sleep(_WATCH_SECONDS)
    if job.state == pb.JOB_STATE_CANCELLED:
        raise OraclustError(f"the job {run!r} was cancelled. Submitting it again resumes it.")
    if job.state == pb.JOB_STATE_SUCCEEDED:
        return await _collected(core, run, job.report)
    error = wire.decode_failure(job.report.failure)
    if job.report.HasField("guarantee"):
        error.partial = await _collected(core, run, job.report)
    raise error


async def _job(core: Core, run: str) -> pb.Job:
    job: pb.Job = (await core.connection.call("GetJob", pb.GetJobRequest(run=run))).job
    return job


def _status(job: pb.Job) -> JobStatus:
    state, said = (
        pb.JobState.Name(job.state).removeprefix("JOB_STATE_").lower(),
        job.report.progress,
    )
    progress = {
        field.name: wire.optional(said, field.name)
        if field.has_presence
        else getattr(said, field.name)
        for field in said.DESCRIPTOR.fields
    }
    return JobStatus(state, Progress(**progress) if job.report.HasField("progress") else None)


async def _collected(core: Core, run: str, report: pb.JobReport) -> JobResult:
    pages = core.connection.pages("ListJobLabels", pb.ListJobLabelsRequest(run=run))
    ids, labels, origins = list[str](), list[object](), list[Origin]()
    async for page in pages:
        ids += (row.id for row in page.labels)
        labels += (wire.decode_reply(row.label) for row in page.labels)
        origins += (Origin(row.origin) for row in page.labels)
    claim, spent = report.guarantee, await core.usage(run)
    bound = wire.optional(claim, "max_error"), wire.optional(claim, "confidence")
    return JobResult(
        ids,
        np.array(labels, dtype=object),
        np.array(origins, dtype=object),
        Claim(claim.assumption, *bound, claim.unlabelled, report.summary),
        Usage(spent.queries, report.progress.rounds, spent.cached, spent.cost),
        report.seed,
        wire.decode_array(report.centers) if report.HasField("centers") else None,
    )
