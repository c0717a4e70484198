"""`oraclust budget`."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from ._connecting import reader
from ._options import JsonOption, LedgerOption, ServerOption
from ._terminal import print_table, say

if TYPE_CHECKING:
    from oraclust.client import RunUsage


def budget(
    run: Annotated[str | None, typer.Argument(help="One run's name. By default, all.")] = None,
    server: ServerOption = None,
    ledger: LedgerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what runs have spent, what is pending, and what they have left."""
    with reader(server, ledger) as client:
        usages = client.runs() if run is None else [client.usage(run)]
    if as_json:
        documents = [_document(usage) for usage in usages]
        print(json.dumps({"runs": documents} if run is None else documents[0], default=str))
    else:
        header = ["run", "source", "queries", "cached", "cost", "pending", "left"]
        print_table(header, map(_row, usages))
        for usage in usages:
            if usage.trouble:
                say(f"{usage.run}: {usage.trouble}")


def _document(usage: "RunUsage") -> dict[str, object]:
    return asdict(usage) | {"queries_left": usage.queries_left, "cost_left": usage.cost_left}


def _row(usage: "RunUsage") -> list[str]:
    left = []
    if usage.queries_left is not None:
        left.append(f"{usage.queries_left:,} of {usage.max_queries:,} queries")
    if usage.cost_left is not None:
        left.append(f"{usage.cost_left:,} of {usage.max_cost:,} {usage.currency}")
    pending = f"{usage.held_queries:,}"
    if usage.held_since:
        held = f"{usage.held_cost:,} {usage.currency}"
        pending += f" ({held}, since {usage.held_since:%Y-%m-%d %H:%M} UTC)"
    return [
        usage.run,
        usage.source,
        f"{usage.queries:,}",
        f"{usage.cached:,}",
        f"{usage.cost:,} {usage.currency}",
        pending,
        "; ".join(left) or "no limit",
    ]
