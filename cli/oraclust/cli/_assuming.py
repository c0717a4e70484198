"""The assumption that the options of `oraclust recover` name."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from oraclust.errors import InvalidInput
from oraclust.recovery import Assumption, Boxes, Concepts, HullMargin, MetricMargin, SphericalMargin
from oraclust.tables import choose_features, read_finite, read_table


def _concepts(path: str) -> Concepts:
    table = read_table(Path(path))
    return Concepts(read_finite(table, choose_features(table).columns).T)


# Each form's constructor, and the further options that it takes.
_FORMS: dict[str, tuple[Callable[..., Assumption], set[str]]] = {
    "hull=G": (HullMargin, {"method"}),
    "ellipsoidal=G": (HullMargin.ellipsoidal, set()),
    "svm=MARGIN,DIAMETER": (HullMargin.svm, set()),
    "spherical=G": (SphericalMargin, set()),
    "metric=G": (MetricMargin, {"metric", "method"}),
    "center-proximity=ALPHA": (MetricMargin.center_proximity, {"metric"}),
    "perturbation-resilience=EPSILON": (MetricMargin.perturbation_resilience, {"metric"}),
    "boxes": (Boxes, set()),
    "concepts=FILE": (_concepts, set()),
}


def assumption(
    assume: str | None,
    hull_margin: float | None,
    metric_margin: float | None,
    **options: str | None,
) -> Assumption | None:
    """Return what the options name. `options` are --metric and --method."""
    margins = {"hull": hull_margin, "metric": metric_margin}
    named = [f"{kind}={gamma}" for kind, gamma in margins.items() if gamma is not None]
    if len(named := named if assume is None else [*named, assume]) > 1:
        raise InvalidInput("give only one of --assume, --hull-margin and --metric-margin")
    given = {name: value for name, value in options.items() if value is not None}
    if not named:
        if given:
            raise InvalidInput(f"--{min(given)} needs an assumption, such as --metric-margin")
        return None

    kind, _, text = named[0].partition("=")
    if not (form := next((f for f in _FORMS if f.split("=")[0] == kind.lower()), None)):
        raise InvalidInput(f"--assume takes {', '.join(_FORMS)}, not {named[0]!r}")
    build, taken = _FORMS[form]
    if unused := given.keys() - taken:
        raise InvalidInput(f"--{min(unused)} does not apply to the assumption {kind!r}")
    try:
        values: list[Any] = (
            [text] if build is _concepts else [float(x) for x in text.split(",") if x]
        )
    except ValueError:
        values = [None] * 3
    if len(values) != form.count("=") + form.count(",") or "" in values:
        raise InvalidInput(f"write --assume {form}, not {named[0]!r}")
    return build(*values, **given)
