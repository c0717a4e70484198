"""`oraclust.v1.AdminService`."""

from oraclust.errors import InvalidInput
from oraclust.v1 import admin_pb2 as pb
from oraclust.wire import check_ids, check_name

from .._access import Caller, Role
from ..ledger import EVERYONE, Account
from . import _messages
from ._calls import Call, Service, page_of, rpc


class AdminService(Service):
    """Tokens, budgets that span runs, and erasure."""

    @rpc(Role.ADMIN)
    async def CreateToken(
        self, request: pb.CreateTokenRequest, call: Call
    ) -> pb.CreateTokenResponse:
        token, secret = await self.access.grant(
            call.caller.principal, request.principal, request.roles
        )
        return pb.CreateTokenResponse(token=pb.Token(**token._asdict()), secret=secret)

    @rpc(Role.ADMIN)
    async def ListTokens(self, request: pb.ListTokensRequest, call: Call) -> pb.ListTokensResponse:
        page, more = page_of(await self.access.tokens(), lambda t: t.create_time + t.id, request)
        tokens = [pb.Token(**token._asdict()) for token in page]
        return pb.ListTokensResponse(tokens=tokens, next_page_token=more)

    @rpc(Role.ADMIN)
    async def RevokeToken(
        self, request: pb.RevokeTokenRequest, call: Call
    ) -> pb.RevokeTokenResponse:
        token = await self.access.revoke(call.caller.principal, request.id)
        return pb.RevokeTokenResponse(token=pb.Token(**token._asdict()))

    @rpc(Role.ADMIN)
    async def UpdateBudget(
        self, request: pb.UpdateBudgetRequest, call: Call
    ) -> pb.UpdateBudgetResponse:
        if request.scope not in ("principal", "source"):
            raise InvalidInput(
                f"a budget's scope is principal or source, not {request.scope!r:.80}"
            )
        owner, limits = (
            check_name(f"a {request.scope}", request.owner),
            _messages.limits(request.limits),
        )
        if request.scope == "source" and self.oracle.sources and request.limits.ListFields():
            self.oracle.source(owner)  # a limit on a misspelt name would bind nothing
        account = await self.oracle.ledger.limit_account(
            call.caller.principal, request.scope, owner, limits, replace=request.replace
        )
        return pb.UpdateBudgetResponse(budget=_messages.budget(account))

    @rpc(Role.QUERY, Role.AUDIT)
    async def ListBudgets(
        self, request: pb.ListBudgetsRequest, call: Call
    ) -> pb.ListBudgetsResponse:
        accounts = [a for a in await self.oracle.ledger.accounts() if _concerns(a, call.caller)]
        page, more = page_of(accounts, lambda a: f"{a.scope} {a.owner}", request)
        return pb.ListBudgetsResponse(budgets=map(_messages.budget, page), next_page_token=more)

    @rpc(Role.ADMIN)
    async def EraseItem(self, request: pb.EraseItemRequest, call: Call) -> pb.EraseItemResponse:
        check_ids([request.id])
        source, ledger = (
            request.source and check_name("a source", request.source),
            self.oracle.ledger,
        )
        erasure = await ledger.erase(
            call.caller.principal, await ledger.mentions(request.id, source)
        )
        return pb.EraseItemResponse(**erasure._asdict(), lingering=not await ledger.purge())


def _concerns(account: Account, caller: Caller) -> bool:
    if account.scope == "source":
        return caller.has(Role.AUDIT) or caller.has(Role.QUERY, account.owner)
    return caller.has(Role.AUDIT) or account.owner in (caller.principal, EVERYONE)
