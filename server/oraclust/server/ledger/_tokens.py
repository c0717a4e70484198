"""Tokens, of which only the SHA-256 is kept. They are long and random, so that needs no salt."""

import secrets
from typing import Any

import sqlalchemy as sa
from pydantic_core import from_json

from oraclust.audit import Outcome
from oraclust.errors import NotFound

from ._books import Books
from ._schema import tokens
from ._stored import to_text
from ._values import Token, acting

_CONFIGURATION = "configuration"  # as the author of an entry, and in a token's id


def grant(
    books: Books, author: str, principal: str, roles: list[str], digest: str, prefix: str = ""
) -> Token:
    """Add a token."""
    token = Token(prefix + secrets.token_hex(6), principal, roles, books.time, "")
    books.execute(tokens.insert(), token._asdict() | {"roles": to_text(roles), "digest": digest})
    books.append(acting(author), Outcome.GRANTED, _details(token))
    return token


def install(books: Books, principal: str, roles: list[str], digest: str) -> None:
    """Put the configuration's token in the place of its earlier ones. If revoked, it stays so."""
    if digest not in (known := by_digest(books)):
        for token in known.values():
            if token.id.startswith(_CONFIGURATION):
                revoke(books, _CONFIGURATION, token.id)
        grant(books, _CONFIGURATION, principal, roles, digest, f"{_CONFIGURATION}-")


def revoke(books: Books, author: str, id: str) -> Token:
    """Revoke a token, or raise `NotFound`."""
    if (row := books.execute(sa.select(tokens).filter_by(id=id)).first()) is None:
        raise NotFound(f"there is no token with the id {id!r:.30}")
    if (token := _as_token(row)).revoke_time:
        return token
    books.execute(tokens.update().filter_by(id=id).values(revoke_time=books.time))
    books.append(acting(author), Outcome.REVOKED, _details(token))
    return token._replace(revoke_time=books.time)


def by_digest(database: Books | sa.Connection) -> dict[str, Token]:
    """Return every token, revoked ones too."""
    return {row.digest: _as_token(row) for row in database.execute(sa.select(tokens))}


def _as_token(row: sa.Row[Any]) -> Token:
    return Token(row.id, row.principal, from_json(row.roles), row.create_time, row.revoke_time)


def _details(token: Token) -> dict[str, object]:
    return {"token": token.id, "principal": token.principal, "roles": token.roles}
