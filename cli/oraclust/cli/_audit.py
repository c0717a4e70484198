"""`oraclust audit`."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from ._connecting import JsonOption, LedgerOption, ServerOption, reader
from ._terminal import print_table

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


def print_entries(entries: Iterable["Entry"]) -> None:
    """Print entries as a table."""
    from oraclust.wire import from_micros

    print_table(
        ["entry", "time (UTC)", "run", "outcome", "cost", "what"],
        (
            [e.sequence, e.time[:19], e.run, e.outcome, from_micros(e.cost_micros), _gist(e)]
            for e in entries
        ),
    )


def _gist(entry: "Entry") -> str:
    from oraclust.wire import from_micros

    match entry.details:
        case {"question": {"label": item}, "answer": answer}:
            return f"{item} is {answer!r}" if answer is not None else f"{item}: cannot say"
        case {"question": {"pair": [first, second]}, "answer": answer}:
            verdicts = {True: "same cluster", False: "different clusters", None: "cannot say"}
            return f"{first} and {second}: {verdicts[answer]}"
        case {"question": question} as details:
            items = question.get("label") or " and ".join(question["pair"])
            return f"{items}: {details['reason']}" if "reason" in details else items
        case {"reason": reason}:
            return str(reason)
        case {"max_queries": queries, "max_cost_micros": cost}:
            limits = [f"{queries:,} queries"] if queries is not None else []
            limits += [f"a cost of {from_micros(cost):,}"] if cost is not None else []
            return f"on {entry.source}, " + (
                f"up to {' and '.join(limits)}" if limits else "no limit"
            )
        case {"assume": assume, "shape": shape, "seed": seed}:
            assume = "no assumption" if assume == "None" else assume
            return f"{assume} on {shape} points, seed {seed}"
        case {"labels_digest": digest}:
            return f"labels with the digest {digest[:16]}"
        case _:
            return entry.payload


def _print_json(entries: Iterable["Entry"]) -> None:
    separator = '{"entries": [\n'  # by hand, so that a long log streams
    for entry in entries:
        print(separator, json.dumps(entry._asdict() | {"cost": str(entry.cost)}), sep="", end="")
        separator = ",\n"
    print("\n]}" if separator == ",\n" else '{"entries": []}')
