"""`oraclust margin`."""

import json
import math
from decimal import ROUND_FLOOR, Context
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ._options import FeaturesOption, IdColumnOption, JsonOption, listed
from ._terminal import print_table, say

if TYPE_CHECKING:
    from oraclust.recovery import ClusterMargins, Margin

_KINDS = {"hull": "hull margin", "metric": "one-versus-all margin"}
_IDS_SHOWN = 4
_CAUTION = (
    "These hold for this file alone. More points can only lower a margin, so a sample's margin "
    "can only overstate the whole set's: assume less, and keep the spot check."
)


def margin(
    file: Annotated[Path, Argument(help="Points with their labels.")],
    label_column: Annotated[str, Option(metavar="NAME", help="FILE's column of labels.")],
    metric: Annotated[str, Option(metavar="NAME", help="For one-versus-all.")] = "euclidean",
    id_column: IdColumnOption = None,
    features: FeaturesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure the margins that labelled data has, and show the points that limit them."""
    from oraclust.recovery import measure_margins
    from oraclust.tables import read_table

    from . import _points

    table = read_table(file)
    labels = table.labels(label_column)
    id_column = id_column or table.find("id")
    points, left_out = _points.from_table(table, id_column, [label_column], listed(features))
    clusters = measure_margins(points.X, labels, metric)
    if as_json:
        print(json.dumps(_document(clusters, points.ids) | {"features": points.features}))
        return
    print_table(
        ["label", "points", "hull", "limited by", "one-versus-all", "limited by"],
        (
            [c.label, f"{c.size:,}", *_cells(c.hull, points.ids), *_cells(c.metric, points.ids)]
            for c in clusters
        ),
    )
    say()
    for kind, name in _KINDS.items():
        gamma = min(getattr(cluster, kind).gamma for cluster in clusters)
        advice = f"Any {name} holds." if gamma == math.inf else f"There is no {name}."
        if 0 < gamma < math.inf:
            option = f" --metric {metric}" if kind == "metric" and metric != "euclidean" else ""
            advice = f"A {name} holds up to --{kind}-margin {_below(gamma)}{option}."
        say(advice)
    say(_points.described(points, left_out))
    say(_CAUTION)


def _cells(margin: "Margin", ids: list[str]) -> list[str]:
    if not margin.rows:
        return ["any", ""]
    outsider, *members = (ids[row] for row in dict.fromkeys(margin.rows))
    more = ", …" if len(members) > _IDS_SHOWN else ""
    return [_below(margin.gamma), f"{outsider} against {', '.join(members[:_IDS_SHOWN])}{more}"]


def _below(gamma: float) -> str:
    """Return three digits that are safe to assume: the margin's own inequality is strict."""
    return f"{Context(3, ROUND_FLOOR).create_decimal(gamma * (1 - 1e-6)).normalize():f}"


def _document(clusters: list["ClusterMargins"], ids: list[str]) -> dict[str, object]:
    def number(gamma: float) -> float | None:
        return None if gamma == math.inf else gamma  # JSON has no infinity

    def described(cluster: "ClusterMargins") -> dict[str, object]:
        document: dict[str, object] = {"label": cluster.label, "size": cluster.size}
        for kind in _KINDS:
            document[f"{kind}_margin"] = number((margin := getattr(cluster, kind)).gamma)
            document[f"{kind}_limited_by"] = [ids[row] for row in margin.rows]
        return document

    least = {f"{k}_margin": number(min(getattr(c, k).gamma for c in clusters)) for k in _KINDS}
    return {**least, "clusters": list(map(described, clusters)), "caution": _CAUTION}
