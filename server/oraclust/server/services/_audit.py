"""`oraclust.v1.AuditService`."""

from bisect import bisect_right
from itertools import accumulate

from structlog.typing import FilteringBoundLogger

from oraclust.errors import InvalidInput
from oraclust.v1 import audit_pb2 as pb
from oraclust.wire import check_name

from ..ledger import Ledger
from ._calls import Context, page_size, rpc

_PAGE_BYTES = 3_000_000


class AuditService:
    """Reads the audit log."""

    def __init__(self, ledger: Ledger, log: FilteringBoundLogger) -> None:
        self._ledger = ledger
        self.log = log

    @rpc
    async def ListEntries(
        self, request: pb.ListEntriesRequest, context: Context
    ) -> pb.ListEntriesResponse:
        token, size = request.page_token, page_size(request.page_size)
        if token and not (token.isdecimal() and len(token) < 19):
            raise InvalidInput(f"{token!r:.80} is not a page token")
        run = request.run and check_name("a run's name", request.run)
        found = await self._ledger.entries(
            run, int(token or 0), size + 1, 0 if token else request.last
        )
        page = [pb.Entry(**entry._asdict()) for entry in found[:size]]
        del page[bisect_right(list(accumulate(map(pb.Entry.ByteSize, page))), _PAGE_BYTES) :]
        more = len(page) < len(found)
        return pb.ListEntriesResponse(
            entries=page, next_page_token=str(page[-1].sequence) if more else ""
        )
