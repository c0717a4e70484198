"""`oraclust recover`: its arguments."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ._options import (
    ConfigOption,
    FeaturesOption,
    IdColumnOption,
    JsonOption,
    MaxCostOption,
    MaxQueriesOption,
    OutputOption,
    OwnLedgerOption,
    RunOption,
    SeedOption,
    ServerOption,
)


def recover(
    file: Annotated[
        Path | None,
        Argument(
            help="CSV, Excel, Parquet, JSON Lines, .npy or .npz. By default, the source's points."
        ),
    ] = None,
    output: OutputOption = None,
    keep_columns: Annotated[
        bool, Option("--keep-columns", help="Write FILE's columns into the output too.")
    ] = False,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="An HTML page about the recovery.")
    ] = None,
    hull_margin: Annotated[
        float | None,
        Option(metavar="G", help="Assume this convex hull margin. By default, nothing is assumed."),
    ] = None,
    metric_margin: Annotated[
        float | None, Option(metavar="G", help="Assume this one-versus-all margin.")
    ] = None,
    assume: Annotated[
        str | None,
        Option(
            metavar="KIND",
            help="Assume spherical=G, ellipsoidal=G, svm=MARGIN,DIAMETER, center-proximity=ALPHA, "
            "perturbation-resilience=EPSILON, boxes or concepts=FILE.",
        ),
    ] = None,
    metric: Annotated[
        str | None, Option(metavar="NAME", help="SciPy's, or precomputed. [default: euclidean]")
    ] = None,
    method: Annotated[
        str | None, Option(metavar="NAME", help="A published algorithm: cheatrec or mrec.")
    ] = None,
    trust_margin: Annotated[
        bool, Option("--trust-margin", help="Skip the assumption's check.")
    ] = False,
    max_error: Annotated[
        float | None,
        Option(metavar="SHARE", help="The share of wrong labels to rule out. [default: 0.01]"),
    ] = None,
    confidence: Annotated[float, Option(metavar="P", help="Of --max-error.")] = 0.95,
    label_column: Annotated[
        str | None, Option(metavar="NAME", help="Rehearse: let this column of FILE be the oracle.")
    ] = None,
    pairs: Annotated[
        bool, Option("--pairs", help="Rehearse with same-cluster questions only.")
    ] = False,
    interactive: Annotated[
        bool, Option("--interactive", help="Be the oracle yourself, at this terminal.")
    ] = False,
    show: Annotated[
        str | None, Option(metavar="A,B,...", help="The columns that --interactive shows you.")
    ] = None,
    items: Annotated[
        Path | None, Option(metavar="FILE", help="The table with those columns, if not FILE.")
    ] = None,
    redo: Annotated[
        str | None, Option(metavar="ID,...", help="With --interactive: change these answers first.")
    ] = None,
    server: ServerOption = None,
    source: Annotated[str | None, Option(metavar="NAME", help="The source to ask.")] = None,
    run: RunOption = None,
    max_queries: MaxQueriesOption = None,
    max_cost: MaxCostOption = None,
    batch_size: Annotated[int | None, Option(metavar="N", help="Questions per round.")] = None,
    target_rounds: Annotated[
        int | None, Option(metavar="N", help="Aim for so few rounds. [default: 15 if slow]")
    ] = None,
    id_column: IdColumnOption = None,
    features: FeaturesOption = None,
    seed: SeedOption = None,
    config: ConfigOption = None,
    ledger: OwnLedgerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Label every point by asking about few of them.

    The same command again resumes where it stopped, so Ctrl-C is safe.
    """
    arguments = dict(locals())
    from ._arguments import Arguments
    from ._job import carry_out

    carry_out(Arguments(**arguments))
