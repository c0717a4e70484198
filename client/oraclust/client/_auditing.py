"""Reading and verifying the log. The functions are documented on `Client`."""

from collections.abc import AsyncIterator, Mapping
from operator import attrgetter

from oraclust.audit import Checkpoint, Delivered, Entry, Filter, Verified, Verifier
from oraclust.errors import NotFound
from oraclust.recovery import whole_number
from oraclust.v1 import audit_pb2 as pb

from ._core import Core

_FOLLOW_SECONDS = 0.25
_FIELDS = attrgetter(*Entry._fields)


async def entries(
    core: Core, last: int | None, follow: bool, filters: Mapping[str, object]
) -> AsyncIterator[Entry]:
    wanted, found = Filter.of(**filters), False
    last = min(whole_number("last", last, least=1) or 0, 2**32 - 1)
    request = pb.ListEntriesRequest(filter=pb.EntryFilter(**vars(wanted)), last=last)
    while True:
        async for page in core.connection.pages("ListEntries", request):
            for entry in page.entries:
                found = True
                yield Entry._make(_FIELDS(entry))
        if not follow:
            break
        request.page_token = page.resume_token
        await core.connection.sleep(_FOLLOW_SECONDS)
    # A misspelt name must not pass for a run with no entries.
    if wanted.run and not found and all(u.run != wanted.run for u in await core.runs("*")):
        raise NotFound(f"there is no run named {wanted.run!r}")


async def checkpoint(core: Core) -> Checkpoint:
    head = await core.connection.call("GetCheckpoint", pb.GetCheckpointRequest())
    return Checkpoint(head.size, head.hash)


async def verify(core: Core, checkpoint: Checkpoint | None, labels: Delivered | None) -> Verified:
    verifier = Verifier(checkpoint, labels)
    async for entry in entries(core, None, False, {}):
        verifier.add(entry)
    verified = verifier.finish()
    await core.connection.call("ReconcileLedger", pb.ReconcileLedgerRequest())
    return verified
