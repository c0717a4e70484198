"""`oraclust token`."""

import json
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from ._connecting import keeper
from ._options import JsonOption, LedgerOption, ServerOption
from ._terminal import print_table, printable, report

if TYPE_CHECKING:
    from oraclust.client import Token

app = typer.Typer(help="Create, list and revoke tokens.", no_args_is_help=True)


@app.command()
def create(
    principal: Annotated[str, Argument(help="Whom it is for: a person, a team or a service.")],
    role: Annotated[
        list[str],
        Option(
            "--role",
            metavar="ROLE",
            help="query, query:SOURCE, audit or admin. Repeat for several.",
        ),
    ],
    server: ServerOption = None,
    ledger: LedgerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a new token's secret. From the first one on, the server refuses calls with none."""
    with keeper(server, ledger, create=True) as client:
        token = client.create_token(principal, role)
    note = f"Token {token.id}, for {token.principal}. Its secret is shown only this once:"
    print(printable(note), file=sys.stderr)
    report(asdict(token), as_json, token.secret)


@app.command("list")
def list_tokens(
    server: ServerOption = None, ledger: LedgerOption = None, as_json: JsonOption = False
) -> None:
    """List the tokens, without their secrets."""
    with keeper(server, ledger) as client:
        tokens = client.tokens()
    if as_json:
        print(json.dumps({"tokens": list(map(_document, tokens))}))
    else:
        rows = (
            [t.id, t.principal, ", ".join(t.roles), t.create_time[:19], t.revoke_time[:19]]
            for t in tokens
        )
        print_table(["id", "principal", "roles", "created (UTC)", "revoked"], rows)


@app.command()
def revoke(
    id: Annotated[str, Argument(help="The token's id, as `oraclust token list` shows it.")],
    server: ServerOption = None,
    ledger: LedgerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a token stop working. Its principal's runs stay."""
    with keeper(server, ledger) as client:
        token = client.revoke_token(id)
    report(_document(token), as_json, f"Revoked the token {token.id} of {token.principal}.")


def _document(token: "Token") -> dict[str, object]:
    return {name: value for name, value in asdict(token).items() if name != "secret"}
