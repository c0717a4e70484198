"""`oraclust.v1.AuditService`."""

import asyncio
from bisect import bisect_right
from itertools import accumulate

from oraclust.audit import Filter
from oraclust.v1 import audit_pb2 as pb
from oraclust.wire import MAX_PAGE

from .._access import Role
from ._calls import Call, Service, page_number, page_size, rpc

_PAGE_BYTES = 3_000_000
_FOLLOW_SECONDS = 0.25


class AuditService(Service):
    """Reads the audit log."""

    @rpc(Role.AUDIT)
    async def ListEntries(
        self, request: pb.ListEntriesRequest, call: Call
    ) -> pb.ListEntriesResponse:
        after, last = page_number(request.page_token), 0 if request.page_token else request.last
        return await self._page(request.filter, after, page_size(request.page_size), last)

    @rpc(Role.AUDIT)
    async def FollowEntries(self, request: pb.FollowEntriesRequest, call: Call) -> None:
        after = page_number(str(request.after))
        while await call.current_caller():
            if (page := await self._page(request.filter, after, MAX_PAGE)).entries:
                await call.context.write(pb.FollowEntriesResponse(entries=page.entries))
            after = int(page.resume_token)
            await asyncio.sleep(0 if page.next_page_token else _FOLLOW_SECONDS)

    @rpc(Role.AUDIT)
    async def GetCheckpoint(self, _: object, call: Call) -> pb.GetCheckpointResponse:
        return pb.GetCheckpointResponse(**(await self.oracle.ledger.checkpoint())._asdict())

    @rpc(Role.AUDIT)
    async def ReconcileLedger(self, _: object, call: Call) -> pb.ReconcileLedgerResponse:
        await self.oracle.ledger.reconcile()
        return pb.ReconcileLedgerResponse()

    async def _page(
        self, filter: pb.EntryFilter, after: int, size: int, last: int = 0
    ) -> pb.ListEntriesResponse:
        wanted = Filter.of(**{field.name: value for field, value in filter.ListFields()})
        found, end = await self.oracle.ledger.entries(wanted, after, size + 1, last)
        page = [pb.Entry(**entry._asdict()) for entry in found[:size]]
        fitting = bisect_right(list(accumulate(map(pb.Entry.ByteSize, page))), _PAGE_BYTES)
        del page[max(1, fitting) :]
        more = str(page[-1].sequence) if len(page) < len(found) else ""
        return pb.ListEntriesResponse(
            entries=page, next_page_token=more, resume_token=more or str(end)
        )
