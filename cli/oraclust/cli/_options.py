"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

ServerOption = Annotated[
    str | None,
    Option(metavar="HOST:PORT", envvar="ORACLUST_SERVER", help="The oracle server to talk to."),
]
LedgerOption = Annotated[
    str | None,
    Option(metavar="FILE", help="A ledger's file or URL, to open instead of talking to a server."),
]
OutputOption = Annotated[
    Path | None,
    Option(
        "--output", "-o", metavar="FILE", help="For id, label and origin: .csv, .parquet or .jsonl."
    ),
]
RunOption = Annotated[
    str | None, Option(metavar="NAME", help="The run's name. By default, from the inputs.")
]
MaxQueriesOption = Annotated[int | None, Option(metavar="N", help="The run's limit.")]
MaxCostOption = Annotated[str | None, Option(metavar="AMOUNT", help="The run's limit.")]
SeedOption = Annotated[int | None, Option(metavar="N", help="Fix the random choices.")]
ConfigOption = Annotated[
    Path | None,
    Option(metavar="FILE", help="For an embedded server. [default: oraclust.toml]"),
]
OwnLedgerOption = Annotated[
    str | None,
    Option(metavar="FILE", help="For an embedded server. [default: the configuration's]"),
]
JsonOption = Annotated[bool, Option("--json", help="Print one JSON object.")]
IdColumnOption = Annotated[str | None, Option(metavar="NAME", help="FILE's column of ids.")]
FeaturesOption = Annotated[
    str | None,
    Option(metavar="A,B,...", help="The columns to use. By default, all but ids and labels."),
]


def listed(names: str | None) -> list[str]:
    """Return the names in an option like A,B,..."""
    return [name.strip() for name in names.split(",")] if names else []
