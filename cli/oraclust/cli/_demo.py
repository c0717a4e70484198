"""`oraclust demo`."""

from collections.abc import Callable, Sequence
from operator import eq
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from ._connecting import embedded
from ._entries import print_entries
from ._progress import progress_bar
from ._terminal import say

if TYPE_CHECKING:
    from oraclust.client import Client

_POINTS = 100_000
_PRICE = "0.02"
_MARGIN = 0.2
_ARMS = {"arms": 200, "groups": 4, "dimension": 10, "gap": 2, "seed": 0}
_DIGITS = Path(__file__).with_name("data") / "digits.csv.gz"


def demo() -> None:
    """Label points, handwritten digits and noisy arms through a real server. Needs no set-up."""
    import numpy as np

    from oraclust.recovery import datasets

    X, truth = datasets.ellipsoids(_POINTS, seed=0)
    names = np.array(["ash", "birch", "cedar", "elm", "fir"])[truth].tolist()
    with TemporaryDirectory(prefix="oraclust-") as folder:
        path = Path(folder, "points.csv")
        rows = (f"{x},{y},{name}\n" for (x, y), name in zip(X.tolist(), names, strict=True))
        path.write_text("".join(["x,y,label\n", *rows]))
        sources: dict[str, object] = {
            name: {"kind": "file", "path": file, "label_column": "label", "price": _PRICE}
            for name, file in [("points", path), ("digits", _DIGITS)]
        }
        sources["arms"] = {"kind": "bandit", "price": _PRICE, **_ARMS}
        with embedded({"sources": sources}, Path(folder, "ledger.db")) as client:
            _show_points(client, names)
            _show_digits(client)
            _show_arms(client)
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
        _show(heading, run.recover, truth, assume=HullMargin(_MARGIN), max_error=max_error)


def _show_digits(client: "Client") -> None:
    from oraclust.tables import read_table

    heading = "4. Real data, with no margin: handwritten digits (Alpaydin and Kaynak, CC BY 4.0)"
    run = client.open_run("digits", source="digits", max_cost="40")
    _show(heading, run.recover, read_table(_DIGITS).labels("label"))


def _show_arms(client: "Client") -> None:
    from oraclust.recovery import datasets

    n, k, d, gap, seed = _ARMS.values()
    heading = f"5. Noisy feedback: {n} simulated arms in {k} groups, where each query is one sample"
    run = client.open_run("arms", source="arms", max_cost="100")
    _, truth = datasets.arms(n, d, k, gap=gap, seed=seed)
    _show(heading, run.cluster_arms, truth.tolist(), k=k, sigma=1)


def _show(
    heading: str, method: Callable[..., Any], truth: Sequence[object], **options: Any
) -> None:
    with progress_bar() as on_progress:
        result = method(seed=0, on_progress=on_progress, **options)
    usage, right = result.usage, sum(map(eq, result.labels, truth))
    say()
    say(heading)
    say(f"   {usage.queries:,} queries, {usage.cached:,} cached, {usage.cost:,} USD")
    say(f"   {right:,} of {len(truth):,} labels are right.")
    if usage.queries:
        say(f"   {result.guarantee}")
