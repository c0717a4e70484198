"""What commands show: tables on stdout, and progress on stderr."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from oraclust.recovery import OnProgress, Progress

_ROWS_MEASURED = 1000


def printable(value: object) -> str:
    """Return `value` as text in which nothing can steer a terminal."""
    text = str(value)
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    )


def say(value: object = "") -> None:
    """Print one line."""
    print(printable(value))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns, as wide as the first rows need, so that any number can stream."""
    lines = ([printable(cell) for cell in row] for row in chain([header], rows))
    first = list(islice(lines, _ROWS_MEASURED))
    widths = [max(map(len, column)) for column in zip(*first, strict=True)]
    for line in chain(first, lines):
        print("  ".join(map(str.ljust, line, widths)).rstrip())


@contextmanager
def progress_bar() -> Iterator["OnProgress"]:
    """Show a recovery's progress while it runs, if stderr is a terminal."""
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.SpinnerColumn(),
        progress.BarColumn(bar_width=24),
        progress.TextColumn("{task.description}"),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    )
    task = bar.add_task("Preparing", total=None)

    def update(now: "Progress") -> None:
        state = "Checking" if now.checking else f"{now.settled:,} of {now.total:,} labelled"
        # One step short of the total: a finished task would stop its clock during the check.
        bar.update(
            task,
            description=f"{state}, {now.queries:,} queries",
            completed=now.settled,
            total=now.total + 1,
        )

    with bar:
        yield update
