"""`oraclust audit`."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from oraclust.errors import AuditBroken, InvalidInput

from ._connecting import keeper, ledger_url, remote
from ._entries import print_entries
from ._options import JsonOption, LedgerOption, ServerOption, listed
from ._terminal import counted, print_table, report

if TYPE_CHECKING:
    from oraclust.audit import Delivered, Entry, Verified

app = typer.Typer(help="Read, export and verify the audit log.", no_args_is_help=True)

Run = Annotated[str, Option(metavar="NAME", help="Only this run's entries.")]
Principal = Annotated[str, Option(metavar="NAME", help="Only this principal's.")]
Source = Annotated[str, Option(metavar="NAME", help="Only this source's.")]
Item = Annotated[str, Option(metavar="ID", help="Only those about this item.")]
Outcome = Annotated[str, Option(metavar="WORD", help="Only those with this outcome.")]
Since = Annotated[
    str, Option(metavar="TIME", help="From this time on, as 2027-01-31T09:30 in UTC.")
]
Until = Annotated[str, Option(metavar="TIME", help="Before this time.")]
Output = Annotated[Path, Option("--output", "-o", metavar="FILE", help="The file to write.")]


@contextmanager
def _entries(arguments: dict[str, Any], **more: Any) -> Iterator[Iterable["Entry"]]:
    """Yield the entries that a command's `arguments` select."""
    from oraclust.audit import Filter

    filters = {name: arguments[name] for name in Filter.__annotations__}
    with keeper(arguments["server"], arguments["ledger"]) as client:
        yield client.entries(**filters, **more)


@app.command("list")
def list_entries(
    run: Run = "",
    principal: Principal = "",
    source: Source = "",
    item: Item = "",
    outcome: Outcome = "",
    since: Since = "",
    until: Until = "",
    last: Annotated[int | None, Option(metavar="N", help="Only the last N of them.")] = None,
    follow: Annotated[bool, Option("--follow", "-f", help="Go on with each new entry.")] = False,
    server: ServerOption = None,
    ledger: LedgerOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the log's entries, oldest first."""
    if follow and (ledger or not server):
        raise InvalidInput("--follow needs a running server: give --server HOST:PORT")
    with _entries(locals(), last=last, follow=follow) as entries:
        if not as_json:
            print_entries(entries, live=follow)
        elif follow:
            for entry in entries:
                print(_as_json(entry), flush=True)
        else:
            _print_json(entries)


@app.command()
def totals(
    by: Annotated[
        str,
        Option(
            metavar="A,B,...", help="run, principal, source, item, outcome, month, day or hour."
        ),
    ] = "principal,source",
    run: Run = "",
    principal: Principal = "",
    source: Source = "",
    item: Item = "",
    outcome: Outcome = "",
    since: Since = "",
    until: Until = "",
    server: ServerOption = None,
    ledger: LedgerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add up the entries' queries and costs."""
    from oraclust import audit
    from oraclust.wire import from_micros

    keys = listed(by)
    with _entries(locals()) as entries:
        sums = audit.totals(entries, keys)
    header = [*keys, "entries", "queries", "cached", "cost"]
    rows = [
        [*key, t.entries, t.queries, t.cached, from_micros(t.cost_micros)]
        for key, t in sums.items()
    ]
    if as_json:
        print(
            json.dumps(
                {"totals": [dict(zip(header, row, strict=True)) for row in rows]}, default=str
            )
        )
    else:
        print_table(header, rows)


@app.command()
def export(
    output: Output,
    run: Run = "",
    principal: Principal = "",
    source: Source = "",
    item: Item = "",
    outcome: Outcome = "",
    since: Since = "",
    until: Until = "",
    server: ServerOption = None,
    ledger: LedgerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the entries as .jsonl or .csv. Only an export of all of them can be verified."""
    from oraclust.audit import write_export

    with _entries(locals()) as entries:
        count = write_export(output, entries)
    sentence = f"Wrote {counted(count, 'entry', 'entries')} to {output}."
    report({"entries": count, "output": output}, as_json, sentence)


@app.command()
def checkpoint(
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="A .json file.")
    ] = None,
    server: ServerOption = None,
    ledger: LedgerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Note the log's size and last hash, to keep elsewhere and verify against later."""
    with keeper(server, ledger) as client:
        head = client.checkpoint()
    if output:
        head.save(output)
    sentence = f"Wrote {output}, at {counted(head.size, 'entry', 'entries')}."
    report(head._asdict(), as_json or not output, sentence)


@app.command()
def verify(
    file: Annotated[Path | None, Argument(help="An export, or a ledger file.")] = None,
    checkpoint: Annotated[
        Path | None, Option(metavar="FILE", help="Show that the log has only grown since.")
    ] = None,
    labels: Annotated[
        Path | None, Option(metavar="FILE", help="Show that this file is a run's result.")
    ] = None,
    server: ServerOption = None,
    ledger: LedgerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check every hash, and that the cache and the totals agree with the log."""
    from oraclust import audit

    kept = audit.Checkpoint.load(checkpoint) if checkpoint else None
    delivered = _delivered(labels) if labels else None
    try:
        if file and file.suffix.lower() in (".jsonl", ".csv"):
            verified = audit.verify(audit.read_export(file), kept, delivered)
        elif server and not (file or ledger):
            with remote(server) as client:
                verified = client.verify(kept, delivered)
        else:
            from oraclust.server import verify_ledger

            verified = verify_ledger(file or ledger_url(ledger), kept, delivered)
    except AuditBroken as error:
        report({"verified": False, "error": str(error)}, as_json)
        raise
    _print_verified(verified, kept is not None, as_json)


def _delivered(path: Path) -> "Delivered":
    if path.suffix.lower() == ".csv":
        return path
    from oraclust.tables import read_table

    table = read_table(path)
    return dict(zip(table.ids("id"), table.labels("label"), strict=True))


def _print_verified(verified: "Verified", checkpointed: bool, as_json: bool) -> None:
    head, erased = verified.head, verified.erased
    runs: list[object] = []
    lines = [
        f"Verified {counted(head.size, 'entry', 'entries')}"
        + f", {erased:,} of them erased" * bool(erased)
        + "."
    ]
    if not checkpointed:
        lines.append("Only --checkpoint can show a cut-off tail or a full rewrite.")
    for entry, later in verified.deliveries:
        run = {"run": entry.run, "principal": entry.principal, "finished": entry.sequence}
        runs.append(run | {"corrected": [correction.items for correction in later]})
        whose = f"the run {entry.run!r} of {entry.principal!r}"
        lines.append(f"The labels are the result of {whose}, in entry {entry.sequence}.")
        lines += [f"Corrected since, in entry {e.sequence}: {' and '.join(e.items)}" for e in later]
    document = {"verified": True, **head._asdict(), "erased": erased, "deliveries": runs}
    report(document, as_json, *lines)


def _as_json(entry: "Entry") -> str:
    return json.dumps(entry._asdict() | {"cost": str(entry.cost)})


def _print_json(entries: Iterable["Entry"]) -> None:
    separator = '{"entries": [\n'  # by hand, so that a long log streams
    for entry in entries:
        print(separator, _as_json(entry), sep="", end="")
        separator = ",\n"
    print("\n]}" if separator == ",\n" else '{"entries": []}')
