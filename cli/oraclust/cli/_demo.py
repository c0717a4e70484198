"""`oraclust demo`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from ._audit import print_entries
from ._connecting import embedded
from ._terminal import progress_bar, say

if TYPE_CHECKING:
    from oraclust.client import Client
    from oraclust.recovery import Result

_POINTS = 100_000
_PRICE = "0.02"
_MARGIN = 0.2


def demo() -> None:
    """Label 100,000 generated points through a real server. Needs no set-up."""
    import numpy as np

    from oraclust.recovery import datasets

    X, truth = datasets.ellipsoids(_POINTS, seed=0)
    names = np.array(["ash", "birch", "cedar", "elm", "fir"])[truth].tolist()
    with TemporaryDirectory(prefix="oraclust-") as folder:
        path = Path(folder, "points.csv")
        rows = (f"{x},{y},{name}\n" for (x, y), name in zip(X.tolist(), names, strict=True))
        path.write_text("".join(["x,y,label\n", *rows]))
        source = {"kind": "file", "path": path, "label_column": "label", "price": _PRICE}
        with embedded({"sources": {"points": source}}, Path(folder, "ledger.db")) as client:
            _show(client, names)


def _show(client: "Client", truth: list[str]) -> None:
    everything = client.source("points").price * _POINTS
    say(f"A server holds the labels of {_POINTS:,} points in 5 clusters, at {_PRICE} USD each.")
    say(f"Asking about everything would take {_POINTS:,} queries and cost {everything:,} USD.")
    for heading, name, max_error in [
        (f"1. Trusting a hull margin of {_MARGIN}", "first", None),
        ("2. The same under another name: nothing is bought twice", "again", None),
        ("3. With a spot check, for when the margin is only a guess", "checked", 0.01),
    ]:
        result = _recover(client, name, max_error)
        usage, right = result.usage, int((result.labels == truth).sum())
        say()
        say(heading)
        say(f"   {usage.queries:,} queries, {usage.cached:,} cached, {usage.cost:,} USD")
        say(f"   {right:,} of {_POINTS:,} labels are right.")
        if not usage.cached or max_error:
            say(f"   {result.guarantee}")
    say()
    say("Every answer is in the audit log, which ends:")
    print_entries(client.entries(last=5))


def _recover(client: "Client", name: str, max_error: float | None) -> "Result":
    from oraclust.recovery import HullMargin

    run = client.open_run(name, source="points", max_cost="10")
    with progress_bar() as on_progress:
        return run.recover(
            assume=HullMargin(_MARGIN), max_error=max_error, seed=0, on_progress=on_progress
        )
