"""A recovery's progress, on stderr."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from oraclust.recovery import OnProgress, Progress

_ROUNDS_TO_BE_SURE = 2  # one estimate alone may be a blip
_RELIEF = "note: the goal may be within the budget after all."


@contextmanager
def progress_bar(*, visible: bool = True) -> Iterator["OnProgress"]:
    """Show a bar if stderr is a terminal, and in any case a warning if the budget looks short."""
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.SpinnerColumn(),
        progress.BarColumn(bar_width=12),
        progress.TextColumn("{task.description}"),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not (visible and sys.stderr.isatty()),
    )
    task = bar.add_task("Preparing", total=None)
    warned, against = False, 0

    def update(now: "Progress") -> None:
        nonlocal warned, against
        done, total = now.settled, now.total
        if now.queries_left is not None:
            done, total = now.queries, now.queries + now.queries_left
        # One step short of the total: a finished task would stop its clock.
        bar.update(task, description=state_of(now), completed=done, total=total + 1)
        against = against + 1 if warned == (now.affordable_error is None) else 0
        if against == _ROUNDS_TO_BE_SURE:
            warned, against = not warned, 0
            print(_warning(now) if warned else _RELIEF, file=sys.stderr)

    with bar:
        yield update


def state_of(now: "Progress") -> str:
    """Return how far a recovery has come, in a few words."""
    state = f"{now.queries:,} queries"
    if now.queries_left is None:
        return f"{now.settled:,} of {now.total:,} labelled, {state}"
    state = f"{'Checking' if now.checking else 'Learning'}: {state}, ~{now.queries_left:,} to go"
    return state if now.errors_left is None else f"{state}, ~{now.errors_left:,.0f} labels wrong"


def _warning(now: "Progress") -> str:
    return (
        f"warning: after {now.queries:,} queries, the goal looks beyond the budget: it needs about "
        f"{now.queries_left:,} more. Going on to the tightest bound within the budget, perhaps "
        f"{now.affordable_error:.1%} wrong."
    )
