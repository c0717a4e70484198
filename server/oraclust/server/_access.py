"""Who is calling, and what they may do."""

import asyncio
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from hashlib import sha256

from oraclust.errors import InvalidInput, PermissionDenied, Unauthenticated, Unavailable
from oraclust.wire import check_name

from .ledger import EVERYONE, Ledger, Token

_FRESH_SECONDS = 1.0  # for which a replica trusts what it has read of the tokens
_MOST_ROLES = 100


class Role(StrEnum):
    """`ADMIN` includes the others. `QUERY` may be held for one source, as "query:NAME"."""

    QUERY = "query"
    AUDIT = "audit"
    ADMIN = "admin"


@dataclass(frozen=True)
class Caller:
    """A principal, with the roles of the token that it showed."""

    principal: str
    roles: Sequence[str]

    def has(self, role: Role, source: str | None = None) -> bool:
        """Return whether it has `role` for `source`, or with no source for any."""
        if role in self.roles or Role.ADMIN in self.roles:
            return True
        if source is None:
            return any(held.startswith(f"{role}:") for held in self.roles)
        return f"{role}:{source}" in self.roles

    def require(self, role: Role, source: str | None = None) -> None:
        """Raise `PermissionDenied` unless it has that role."""
        if not self.has(role, source):
            needed = role if source is None else f"{role}:{source[:128]}"
            raise PermissionDenied(
                f"this needs the role {needed}, and the token of {self.principal!r} has only "
                f"{', '.join(self.roles)}"
            )

    def reach(self, principal: str, role: Role) -> str:
        """Return whose runs are meant: its own by default, and another's only with `role`."""
        if principal not in ("", self.principal):
            self.require(role)
        return check_name("a principal", principal or self.principal)


OWNER = Caller("local", [Role.ADMIN])
"""Whoever runs the server, and on a server with no tokens every caller."""


class Access:
    """Tokens are needed if they are `required`, or once the ledger has ever had one."""

    def __init__(self, ledger: Ledger, *, required: bool) -> None:
        self._ledger, self._required = ledger, required
        self._tokens: dict[str, Token] = {}
        self._lent: dict[str, Caller] = {}
        self._read_at, self._reading = -float("inf"), asyncio.Lock()

    async def identify(self, secret: str) -> Caller:
        """Return whose token `secret` is, or raise `Unauthenticated`."""
        digest, now = _digest(secret), time.monotonic()
        if digest in self._lent:
            return self._lent[digest]
        await self._read(now - _FRESH_SECONDS)
        if not (self._required or self._tokens):
            return OWNER
        if not secret:
            raise Unauthenticated("this server needs a token: give token=, or set ORACLUST_TOKEN")
        if digest not in self._tokens:
            await self._read(now)  # a replica may just have made it
        if (token := self._tokens.get(digest)) is None or token.revoke_time:
            raise Unauthenticated(f"the token {'was revoked' if token else 'is not known here'}")
        return Caller(token.principal, token.roles)

    async def tokens(self) -> list[Token]:
        """Return all tokens, as they are now."""
        await self._read(time.monotonic())
        return list(self._tokens.values())

    async def grant(self, author: str, principal: str, roles: Sequence[str]) -> tuple[Token, str]:
        """Return a new token, and its secret."""
        if check_name("a principal", principal) == EVERYONE:
            raise InvalidInput(f"{EVERYONE} stands for every principal, and cannot be one")
        if not 0 < len(roles) <= _MOST_ROLES:
            raise InvalidInput(f"a token needs 1 to {_MOST_ROLES} roles")
        for role in roles:
            if role.startswith(prefix := f"{Role.QUERY}:"):
                check_name("a source's name", role.removeprefix(prefix))
            elif role not in list(Role):
                raise InvalidInput(
                    f"a role is query, query:SOURCE, audit or admin, not {role!r:.80}"
                )
        secret = new_secret()
        token = await self._ledger.grant(author, principal, sorted(set(roles)), _digest(secret))
        await self.tokens()
        return token, secret

    async def install(self, secret: str) -> None:
        """Make `secret` the token of the principal "admin"."""
        await self._ledger.install_token(str(Role.ADMIN), [str(Role.ADMIN)], _digest(secret))

    async def revoke(self, author: str, id: str) -> Token:
        """Revoke a token."""
        token = await self._ledger.revoke(author, check_name("a token's id", id))
        await self.tokens()
        return token

    @contextmanager
    def lending(self, caller: Caller) -> Iterator[str]:
        """Yield a secret that stands for `caller` on this server alone, and is stored nowhere."""
        self._lent[digest := _digest(secret := new_secret())] = caller
        try:
            yield secret
        finally:
            del self._lent[digest]

    async def _read(self, since: float) -> None:
        """Read the tokens, unless a reading has begun `since` then."""
        if self._read_at <= since:
            async with self._reading:
                if self._read_at <= since:
                    began = time.monotonic()
                    try:
                        self._tokens, self._read_at = await self._ledger.tokens(), began
                    except Unavailable:  # which names the database, and the caller may be anyone
                        raise Unavailable("the server cannot reach its ledger") from None


def new_secret() -> str:
    """Return 256 random bits, marked so that a scanner for leaked secrets can know them."""
    return f"oraclust_{secrets.token_hex(32)}"


def _digest(secret: str) -> str:
    return sha256(secret.encode()).hexdigest()
