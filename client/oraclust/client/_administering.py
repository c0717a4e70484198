"""Tokens, budgets and erasure. The functions are documented on `Client`."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from oraclust.errors import InvalidInput
from oraclust.v1 import admin_pb2 as pb
from oraclust.v1 import oracle_pb2
from oraclust.wire import check_name

from ._core import Core
from ._ids import Id, as_ids
from ._values import Budget


@dataclass(frozen=True)
class Token:
    """A credential. The times are RFC 3339, and `revoke_time` is empty while it is valid."""

    id: str
    principal: str
    roles: list[str]
    create_time: str
    revoke_time: str
    secret: str = field(default="", repr=False)
    """Only `create_token` ever has it."""

    @classmethod
    def decode(cls, token: pb.Token, secret: str = "") -> "Token":
        times = token.create_time, token.revoke_time
        return cls(token.id, token.principal, list(token.roles), *times, secret)


@dataclass(frozen=True)
class Erasure:
    """What was removed with an item. Its source may still have copies, under these names."""

    source: str
    entries: int
    results: int
    references: list[str]
    keys: list[str]
    lingering: bool
    """A reader of the SQLite file kept the text from being overwritten: erase again after it."""


async def create_token(core: Core, principal: str, roles: Iterable[str]) -> Token:
    roles = [roles] if isinstance(roles, str) else roles
    request = pb.CreateTokenRequest(
        principal=check_name("a principal", principal), roles=[role[:200] for role in roles]
    )
    made = await core.connection.call("CreateToken", request)
    return Token.decode(made.token, made.secret)


async def tokens(core: Core) -> list[Token]:
    pages = core.connection.pages("ListTokens", pb.ListTokensRequest())
    return [Token.decode(token) async for page in pages for token in page.tokens]


async def revoke_token(core: Core, id: str) -> Token:
    request = pb.RevokeTokenRequest(id=check_name("a token's id", id))
    return Token.decode((await core.connection.call("RevokeToken", request)).token)


async def set_limits(
    core: Core, run: str, principal: str, source: str, limits: oracle_pb2.Limits, replace: bool
) -> None:
    if run and not (source or replace):
        update = oracle_pb2.UpdateRunRequest(name=run, principal=principal, limits=limits)
        await core.connection.call("UpdateRun", update)
    elif not run and bool(principal) != bool(source):
        scope, owner = ("source", source) if source else ("principal", principal)
        request = pb.UpdateBudgetRequest(scope=scope, owner=owner, limits=limits, replace=replace)
        await core.connection.call("UpdateBudget", request)
    else:
        raise InvalidInput("name one run, principal or source. A run's limits cannot be removed.")


async def budgets(core: Core) -> list[Budget]:
    pages = core.connection.pages("ListBudgets", pb.ListBudgetsRequest())
    return [Budget.decode(budget) async for page in pages for budget in page.budgets]


async def erase(core: Core, item: Id, source: str) -> Erasure:
    request = pb.EraseItemRequest(id=as_ids([item])[0], source=source)
    done = await core.connection.call("EraseItem", request)
    names = list(done.references), list(done.keys)
    return Erasure(done.source, done.entries, done.results, *names, done.lingering)
