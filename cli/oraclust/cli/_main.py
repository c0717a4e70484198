"""The program: its commands, and how their errors become exit statuses."""

import atexit
import gc
import os
import sys
from io import TextIOWrapper
from typing import cast

import typer

from oraclust.errors import AssumptionViolated, BudgetExhausted, InvalidInput, OraclustError

from . import (
    _amending,
    _audit,
    _budget,
    _cluster_arms,
    _demo,
    _ledger,
    _margin,
    _recover,
    _serve,
    _sources,
    _tokens,
)
from ._terminal import printable

_NEW_OBJECTS = 100_000  # between searches for cycles, which at 700 take a fifth of the start-up
_EXIT_STATUSES = {InvalidInput: 2, BudgetExhausted: 3, AssumptionViolated: 4, OraclustError: 1}

app = typer.Typer(
    help="Label a whole data set by asking about very few points, with a stated guarantee.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(_demo.demo)
app.command()(_recover.recover)
app.command()(_cluster_arms.cluster_arms)
app.command()(_margin.margin)
app.command()(_serve.serve)
app.command()(_serve.health)
app.command()(_budget.budget)
app.command()(_amending.cancel)
app.command()(_amending.correct)
app.command()(_ledger.erase)
app.add_typer(_sources.app, name="sources")
app.add_typer(_audit.app, name="audit")
app.add_typer(_tokens.app, name="token")
app.add_typer(_ledger.app, name="ledger")


def main() -> None:
    """Run the command in `sys.argv`."""
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its C core would repeat our errors
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    gc.set_threshold(_NEW_OBJECTS)
    atexit.register(gc.freeze)  # or Python would search every module for cycles as it exits
    try:
        app(prog_name="oraclust")
    except OraclustError as error:
        print(f"error: {printable(error)}", file=sys.stderr)
        sys.exit(next(status for kind, status in _EXIT_STATUSES.items() if isinstance(error, kind)))
