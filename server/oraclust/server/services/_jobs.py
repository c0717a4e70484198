"""`oraclust.v1.JobService`."""

import asyncio
import json

from google.protobuf import json_format
from pydantic_core import from_json

from oraclust import wire
from oraclust.errors import InvalidInput
from oraclust.recovery import ArmOptions
from oraclust.v1 import job_pb2 as pb

from .._access import Role
from ..ledger import Job
from ._calls import Call, Service, page_number, rpc

_WATCH_SECONDS = 0.25
_LONGEST_SPEC = 1000  # bytes


class JobService(Service):
    """Queues jobs in the ledger, and reads them there, so any replica can answer for any job."""

    @rpc(Role.QUERY)
    async def StartJob(self, request: pb.StartJobRequest, call: Call) -> pb.StartJobResponse:
        if request.spec.ByteSize() > _LONGEST_SPEC:
            raise InvalidInput(f"a job's spec may have {_LONGEST_SPEC:,} bytes")
        options, seed = wire.decode_spec(request.spec)
        run, source = await self.oracle.usable(call.caller, request.run)
        if isinstance(options, ArmOptions) != bool(source.dimension):
            method = "arms: use cluster_arms" if source.dimension else "items: use recover"
            raise InvalidInput(f"the source {run.source!r} has {method}")
        spec = json.dumps(
            json_format.MessageToDict(wire.encode_spec(options, seed)), sort_keys=True
        )
        return pb.StartJobResponse(job=_encoded(await self.oracle.ledger.queue_job(run, spec)))

    @rpc(Role.QUERY)
    async def GetJob(self, request: pb.GetJobRequest, call: Call) -> pb.GetJobResponse:
        return pb.GetJobResponse(job=_encoded(await self._job(call, request.run)))

    @rpc(Role.QUERY)
    async def WatchJob(self, request: pb.WatchJobRequest, call: Call) -> None:
        sent = None
        while sent is None or sent.state.active:
            await asyncio.sleep(_WATCH_SECONDS if sent else 0)
            if (job := await self._job(call, request.run)) != sent:
                await call.context.write(pb.WatchJobResponse(job=_encoded(sent := job)))

    @rpc(Role.QUERY)
    async def CancelJob(self, request: pb.CancelJobRequest, call: Call) -> pb.CancelJobResponse:
        if (job := await self._job(call, request.run)).state.active:
            await self.oracle.cancel(call.caller, job.run, abandon=False)
        return pb.CancelJobResponse(job=_encoded(await self.oracle.ledger.job(job.run)))

    @rpc(Role.QUERY)
    async def ListJobLabels(
        self, request: pb.ListJobLabelsRequest, call: Call
    ) -> pb.ListJobLabelsResponse:
        job, part = await self._job(call, request.run), page_number(request.page_token)
        if not _encoded(job).report.HasField("guarantee"):
            raise InvalidInput(f"the job {request.run!r} has no labels: its state is {job.state}")
        rows, more = await self.oracle.ledger.job_labels(job.run, part)
        response = pb.ListJobLabelsResponse(next_page_token=str(part + 1) if more else "")
        for item, label, origin in from_json(rows):
            response.labels.add(id=item, label=wire.reply_fields(label), origin=origin)
        return response

    async def _job(self, call: Call, name: str) -> Job:
        run = await self.oracle.key(await call.current_caller(), name)
        return await self.oracle.ledger.job(run)


def _encoded(job: Job) -> pb.Job:
    return pb.Job(
        run=job.run.name,
        spec=json_format.Parse(job.spec, pb.JobSpec()),
        state=pb.JobState.Value(f"JOB_STATE_{job.state.name}"),
        report=json_format.Parse(job.report, pb.JobReport()),
    )
