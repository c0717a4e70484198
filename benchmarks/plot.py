"""The manual's plots."""

from collections.abc import Mapping, Sequence
from pathlib import Path


def draw(
    path: Path,
    sweeps: Mapping[str, Sequence[float]],
    curves: Mapping[str, Sequence[Mapping[str, float]]],
    styles: Mapping[str, str],
    unit: str,
) -> None:
    """Draw a panel for each sweep. `curves` has, for each of its values, the costs by name."""
    from matplotlib import pyplot, rcParams  # it is not among the development dependencies

    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "oraclust"})
    figure, panels = pyplot.subplots(1, 3, figsize=(10, 3.4), sharey=True, layout="constrained")
    for panel, (axis, values) in zip(panels, sweeps.items(), strict=True):
        for name, style in styles.items():
            panel.plot(values, [cost[name] for cost in curves[axis]], style, label=name)
        wide = max(values) > 10 * min(values)
        panel.set(xlabel=axis, xscale="log" if wide else "linear", yscale="log")
        panel.set_xticks(values, [f"{value:,}" for value in values])
        panel.set_xticks([], minor=True)
    panels[0].set_ylabel(unit)
    legend = panels[0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside upper center", ncols=len(styles))
    figure.savefig(path, metadata={"Date": None})
