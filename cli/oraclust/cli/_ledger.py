"""`oraclust ledger` and `oraclust erase`."""

from dataclasses import asdict
from typing import Annotated

import typer
from typer import Argument, Option

from oraclust.errors import Unavailable

from ._connecting import keeper
from ._options import JsonOption, LedgerOption, ServerOption
from ._terminal import counted, report

app = typer.Typer(help="Move a ledger.", no_args_is_help=True)


@app.command()
def copy(
    origin: Annotated[str, Argument(help="A ledger file that no server is using.")],
    destination: Annotated[str, Argument(help="An empty database, as postgresql://...")],
    as_json: JsonOption = False,
) -> None:
    """Copy a ledger, with its chain, cache, runs and tokens, and verify both."""
    from oraclust.server import copy_ledger

    head = copy_ledger(origin, destination)
    done = f"Copied and verified {counted(head.size, 'entry', 'entries')}."
    report(head._asdict(), as_json, done, "Serve only the copy from now on, or the two will part.")


def erase(
    id: Annotated[str, Argument(help="The item's id.")],
    source: Annotated[
        str, Option(metavar="NAME", help="Needed if several sources have that id.")
    ] = "",
    server: ServerOption = None,
    ledger: LedgerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Remove an item's payloads, cached answers and stored results, for good."""
    with keeper(server, ledger) as client:
        done = client.erase(id, source=source)
    lines = [f"The ledger has nothing about {id}{source and ' in a source named '}{source}."]
    if done.entries or done.results:
        places = counted(done.entries, "entry", "entries"), counted(done.results, "stored result")
        lines = [f"Erased {id} of {done.source} from {' and '.join(places)}."]
    if done.references or done.keys:
        lines.append("The source may have copies. The ledger no longer has their names, which are:")
        lines += [f"  reference {x}" for x in done.references] + [f"  key {x}" for x in done.keys]
    report(asdict(done), as_json, *lines)
    if done.lingering:
        raise Unavailable(
            "another program is reading the ledger's file, so the text is not overwritten yet. "
            "Repeat this command when it has ended."
        )
