"""`oraclust cluster-arms`."""

import json
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from oraclust.errors import OraclustError

from ._connecting import buyer
from ._ending import is_deliverable, outcome
from ._options import (
    ConfigOption,
    JsonOption,
    MaxCostOption,
    MaxQueriesOption,
    OutputOption,
    OwnLedgerOption,
    RunOption,
    SeedOption,
    ServerOption,
)
from ._progress import progress_bar
from ._terminal import counted, say

if TYPE_CHECKING:
    from oraclust.client import SourceInfo
    from oraclust.recovery import ArmOptions, ArmResult


def cluster_arms(
    source: Annotated[str, Option(metavar="NAME", help="The source of arms.")],
    k: Annotated[int, Option("--k", metavar="N", help="The number of groups.")],
    sigma: Annotated[float, Option(metavar="S", help="A bound on the noise of one pull.")],
    output: OutputOption = None,
    min_gap: Annotated[
        float | None,
        Option(metavar="G", help="The least distance between groups. With it, --k is checked."),
    ] = None,
    min_group: Annotated[
        int | None, Option(metavar="N", help="The fewest arms in a group. It shortens that check.")
    ] = None,
    confidence: Annotated[float, Option(metavar="P", help="Of the exact partition.")] = 0.95,
    method: Annotated[str, Option(metavar="NAME", help="adaptive, acb or uniform.")] = "adaptive",
    estimate: Annotated[
        float | None,
        Option(metavar="GAP", help="Buy nothing: estimate the pulls, if groups are GAP apart."),
    ] = None,
    server: ServerOption = None,
    run: RunOption = None,
    max_queries: MaxQueriesOption = None,
    max_cost: MaxCostOption = None,
    seed: SeedOption = None,
    config: ConfigOption = None,
    ledger: OwnLedgerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Sort a source's noisy arms into groups of equal mean, exactly.

    The same command again resumes where it stopped, so Ctrl-C is safe.
    """
    from oraclust.recovery import ArmOptions
    from oraclust.tables import check_destination, write_labels

    from ._naming import run_name

    options = ArmOptions(k, sigma, confidence, method, min_gap, min_group)
    with buyer(server, config, ledger) as client, progress_bar() as on_progress:
        described, arms = client.source(source), client.arms(source)
        if estimate is not None:
            _print_estimate(described, len(arms), options, estimate, as_json)
            return
        if output:
            check_destination(output)
        name = run or run_name(described, options, seed, arms)
        opened = client.open_run(name, source=source, max_queries=max_queries, max_cost=max_cost)
        result, error = outcome(
            lambda: opened.cluster_arms(**vars(options), seed=seed, on_progress=on_progress)
        )
        currency = opened.usage().currency

    witness = [arms[row] for row in getattr(error, "witness", [])]
    if written := output if is_deliverable(error) else None:
        write_labels(written, arms, result.labels.tolist(), result.origin.tolist())
    if as_json:
        print(json.dumps(_document(name, result, written, error, witness), default=str))
    else:
        _print_outcome(name, result, currency, written, witness)
    if error:
        raise error


def _print_estimate(
    source: "SourceInfo", n_arms: int, options: "ArmOptions", gap: float, as_json: bool
) -> None:
    from oraclust.recovery import estimate_pulls

    pulls = estimate_pulls(n_arms, d=source.sample_length(), gap=gap, **vars(options))
    if as_json:
        print(json.dumps({"arms": n_arms, "queries": pulls, "cost": str(pulls * source.price)}))
    else:
        cost = f", at a cost of {pulls * source.price:,}" if source.price else ""
        say(f"With groups {gap:g} apart, {n_arms:,} arms should take about {pulls:,} pulls{cost}.")


def _document(
    run: str,
    result: "ArmResult",
    output: Path | None,
    error: OraclustError | None,
    witness: list[str],
) -> dict[str, object]:
    return {
        "run": run,
        "arms": len(result.labels),
        **vars(result.usage),
        "sizes": _sizes(result),
        "centers": result.centers.tolist(),
        "guarantee": vars(result.guarantee) | {"sentence": str(result.guarantee)},
        "seed": result.seed,
        "output": output,
        "error": error and type(error).__name__,
        "witness": witness or None,
    }


def _print_outcome(
    run: str, result: "ArmResult", currency: str, output: Path | None, witness: list[str]
) -> None:
    usage, sizes = result.usage, _sizes(result)
    if witness:
        say(f"The arms that the error numbers have the ids {', '.join(witness)}.")
    elif result.guarantee.confidence:
        listed = ", ".join(f"{size:,}" for size in sizes)
        say(f"Sorted {counted(sum(sizes), 'arm')} into {counted(len(sizes), 'group')}: {listed}.")
    say(result.guarantee)
    spent = f"{counted(usage.queries, 'pull')} in {counted(usage.rounds, 'round')}"
    say(f"Run {run}: {spent}, {usage.cost:,} {currency}.")
    if output:
        say(f"Wrote {output}.")


def _sizes(result: "ArmResult") -> list[int]:
    counts = Counter(result.labels.tolist())
    return [counts[group] for group in range(len(result.centers))]
