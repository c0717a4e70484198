"""`oraclust demo`."""

from collections.abc import Sequence
from operator import eq
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from ._audit import print_entries
from ._connecting import embedded
from ._progress import progress_bar
from ._terminal import say

if TYPE_CHECKING:
    from oraclust.client import Client, Run

_POINTS = 100_000
_PRICE = "0.02"
_MARGIN = 0.2
_DIGITS = Path(__file__).with_name("data") / "digits.csv.gz"


def demo() -> None:
    """Label generated points and handwritten digits through a real server. Needs no set-up."""
    import numpy as np

    from oraclust.recovery import datasets

    X, truth = datasets.ellipsoids(_POINTS, seed=0)
    names = np.array(["ash", "birch", "cedar", "elm", "fir"])[truth].tolist()
    with TemporaryDirectory(prefix="oraclust-") as folder:
        path = Path(folder, "points.csv")
        rows = (f"{x},{y},{name}\n" for (x, y), name in zip(X.tolist(), names, strict=True))
        path.write_text("".join(["x,y,label\n", *rows]))
        sources = {
            name: {"kind": "file", "path": file, "label_column": "label", "price": _PRICE}
            for name, file in [("points", path), ("digits", _DIGITS)]
        }
        with embedded({"sources": sources}, Path(folder, "ledger.db")) as client:
            _show_points(client, names)
            _show_digits(client)
            say()
            say("Every answer is in the audit log, which ends:")
            print_entries(client.entries(last=5))


def _show_points(client: "Client", truth: list[str]) -> None:
    from oraclust.recovery import HullMargin

    everything = client.source("points").price * _POINTS
    say(f"A server holds the labels of {_POINTS:,} points in 5 clusters, at {_PRICE} USD each.")
    say(f"Asking about everything would take {_POINTS:,} queries and cost {everything:,} USD.")
    for heading, name, max_error in [
        (f"1. Trusting a hull margin of {_MARGIN}", "first", None),
        ("2. The same under another name: nothing is bought twice", "again", None),
        ("3. With a spot check, for when the margin is only a guess", "checked", 0.01),
    ]:
        run = client.open_run(name, source="points", max_cost="10")
        _show(heading, run, truth, assume=HullMargin(_MARGIN), max_error=max_error)


def _show_digits(client: "Client") -> None:
    from oraclust.tables import read_table

    heading = "4. Real data, with no margin: handwritten digits (Alpaydin and Kaynak, CC BY 4.0)"
    run = client.open_run("digits", source="digits", max_cost="40")
    _show(heading, run, read_table(_DIGITS).labels("label"))


def _show(heading: str, run: "Run", truth: Sequence[object], **options: Any) -> None:
    with progress_bar() as on_progress:
        result = run.recover(seed=0, on_progress=on_progress, **options)
    usage, right = result.usage, sum(map(eq, result.labels, truth))
    say()
    say(heading)
    say(f"   {usage.queries:,} queries, {usage.cached:,} cached, {usage.cost:,} USD")
    say(f"   {right:,} of {len(truth):,} labels are right.")
    if usage.queries:
        say(f"   {result.guarantee}")
