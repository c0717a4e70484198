"""`oraclust audit`."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from ._connecting import reader
from ._entries import print_entries
from ._options import JsonOption, LedgerOption, ServerOption

if TYPE_CHECKING:
    from oraclust.audit import Entry

app = typer.Typer(help="Read the audit log.", no_args_is_help=True)


@app.command("list")
def list_entries(
    run: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this run's entries.")
    ] = None,
    last: Annotated[int | None, typer.Option(metavar="N", help="Only the last N entries.")] = None,
    server: ServerOption = None,
    ledger: LedgerOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the log's entries, oldest first."""
    with reader(server, ledger) as client:
        (_print_json if as_json else print_entries)(client.entries(run=run, last=last))


def _print_json(entries: Iterable["Entry"]) -> None:
    separator = '{"entries": [\n'  # by hand, so that a long log streams
    for entry in entries:
        print(separator, json.dumps(entry._asdict() | {"cost": str(entry.cost)}), sep="", end="")
        separator = ",\n"
    print("\n]}" if separator == ",\n" else '{"entries": []}')
