"""`oraclust audit`."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ._connecting import reader
from ._options import JsonOption, LedgerOption, ServerOption
from ._terminal import print_table

if TYPE_CHECKING:
    from oraclust.audit import Entry

_NUMBERS_SHOWN = 3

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
        case {"question": question, "answer": answer} as details:
            return ": ".join(filter(None, [_answered(question, answer), details.get("reason")]))
        case {"question": question, "withdrawn": True, "reason": reason}:
            return ": ".join(filter(None, [_subject(question), "withdrawn", reason]))
        case {"question": question, "reason": reason}:
            return f"{_subject(question)}: {reason}"
        case {"question": question}:
            return _subject(question)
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
        case {"arms": arms, "k": k, "sigma": sigma, "seed": seed}:
            return f"{arms} arms into {k} groups, sigma {sigma}, seed {seed}"
        case {"labels_digest": digest}:
            return f"labels with the digest {digest[:16]}"
        case _:
            return entry.payload


def _answered(question: dict[str, Any], answer: Any) -> str:
    subject = _subject(question)
    if answer is None:
        return f"{subject}: cannot say"
    if "pair" in question:
        return f"{subject}: {'same cluster' if answer else 'different clusters'}"
    if "arm" in question:
        shown = ", ".join(f"{number:.4g}" for number in answer[:_NUMBERS_SHOWN])
        return f"{subject}: {shown}{', …' if len(answer) > _NUMBERS_SHOWN else ''}"
    return f"{subject} is {answer!r}"


def _subject(question: dict[str, Any]) -> str:
    match question:
        case {"arm": arm, "first": first, "count": 1}:
            return f"{arm}, pull {first + 1:,}"
        case {"arm": arm, "first": first, "count": count}:
            return f"{arm}, pulls {first + 1:,} to {first + count:,}"
        case _:
            return question.get("label") or " and ".join(question["pair"])


def _print_json(entries: Iterable["Entry"]) -> None:
    separator = '{"entries": [\n'  # by hand, so that a long log streams
    for entry in entries:
        print(separator, json.dumps(entry._asdict() | {"cost": str(entry.cost)}), sep="", end="")
        separator = ",\n"
    print("\n]}" if separator == ",\n" else '{"entries": []}')
