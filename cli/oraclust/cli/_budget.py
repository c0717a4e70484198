"""`oraclust budget`."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ._connecting import keeper
from ._options import JsonOption, LedgerOption, ServerOption
from ._terminal import print_table, say

if TYPE_CHECKING:
    from oraclust.client import Budget, Client, RunUsage, Spending

_FIGURES = ["queries", "cached", "cost", "pending", "left"]


def budget(
    run: Annotated[str, Argument(help="One run's name. By default, all.")] = "",
    principal: Annotated[
        str,
        Option(metavar="NAME", help="This principal's runs and budget, or with '*' everyone's."),
    ] = "",
    source: Annotated[str, Option(metavar="NAME", help="This source's runs and budget.")] = "",
    max_queries: Annotated[int | None, Option(metavar="N", help="Set this limit.")] = None,
    max_cost: Annotated[str | None, Option(metavar="AMOUNT", help="Set this limit.")] = None,
    no_limit: Annotated[
        bool, Option("--no-limit", help="Remove a principal's or a source's other limits.")
    ] = False,
    server: ServerOption = None,
    ledger: LedgerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what was spent, what is pending and what is left, or set a limit."""
    setting = no_limit or (max_queries, max_cost) != (None, None)
    with keeper(server, ledger, create=setting and not run) as client:
        if setting:
            client.set_limits(
                run=run,
                principal=principal,
                source=source,
                max_queries=max_queries,
                max_cost=max_cost,
                replace=no_limit,
            )
        usages, budgets = _selected(client, run, principal, source)
    if not as_json:
        _print(usages, budgets)
    elif run:
        print(json.dumps(_document(usages[0]), default=str))
    else:
        lists = {"runs": list(map(_document, usages)), "budgets": list(map(_document, budgets))}
        print(json.dumps(lists, default=str))


def _selected(
    client: "Client", run: str, principal: str, source: str
) -> tuple[list["RunUsage"], list["Budget"]]:
    if run:
        usages = [client.usage(run, principal=principal)]
        principal, source = usages[0].principal, usages[0].source
    else:
        usages = [u for u in client.runs(principal=principal) if source in ("", u.source)]
    named = {("principal", principal), ("principal", principal and "*"), ("source", source)}
    everything = not source and principal in ("", "*")
    return usages, [b for b in client.budgets() if everything or (b.scope, b.owner) in named]


def _document(spending: "Spending") -> dict[str, object]:
    return asdict(spending) | {
        "queries_left": spending.queries_left,
        "cost_left": spending.cost_left,
    }


def _print(usages: list["RunUsage"], budgets: list["Budget"]) -> None:
    currency = f" {usages[0].currency}" if usages else ""
    rows = []
    for usage in usages:
        since = f", since {usage.held_since:%Y-%m-%d %H:%M} UTC" if usage.held_since else ""
        rows.append([usage.run, usage.principal, usage.source, *_figures(usage, currency, since)])
    if usages or not budgets:
        print_table(["run", "principal", "source", *_FIGURES], rows)
    for usage in usages:
        if usage.trouble:
            say(f"{usage.run}: {usage.trouble}")
    if usages and budgets:
        say()
    if budgets:
        print_table(
            ["budget", *_FIGURES],
            ([f"{b.scope} {b.owner}", *_figures(b, currency)] for b in budgets),
        )


def _figures(spent: "Spending", currency: str, since: str = "") -> list[str]:
    left = []
    if spent.queries_left is not None:
        left.append(f"{spent.queries_left:,} of {spent.max_queries:,} queries")
    if spent.cost_left is not None:
        left.append(f"{spent.cost_left:,} of {spent.max_cost:,}{currency}")
    held = f" ({spent.held_cost:,}{currency}{since})" if spent.held_queries else ""
    return [
        f"{spent.queries:,}",
        f"{spent.cached:,}",
        f"{spent.cost:,}{currency}",
        f"{spent.held_queries:,}{held}",
        "; ".join(left) or "no limit",
    ]
