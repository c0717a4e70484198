"""The options that choose a file's columns."""

from typing import Annotated

from typer import Option

IdColumnOption = Annotated[str | None, Option(metavar="NAME", help="FILE's column of ids.")]
FeaturesOption = Annotated[
    str | None,
    Option(metavar="A,B,...", help="The columns to use. By default, all but ids and labels."),
]
