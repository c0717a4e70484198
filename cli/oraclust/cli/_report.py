"""`--report`: one HTML page about a recovery. It has no script, and loads nothing."""

from collections import Counter
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import jinja2
import numpy as np

from oraclust.client import SourceInfo
from oraclust.output import replacing
from oraclust.recovery import Label, Origin, Result

from . import _charts
from ._summary import Summary
from ._terminal import printable

_COLOURS = 10  # that the page's style has
_CLASSES_SHOWN = 100
_DOUBTS_SHOWN = 20


class _Class(NamedTuple):
    label: Label | None
    size: int
    asked: int


def write_report(path: Path, summary: Summary, source: SourceInfo) -> None:
    """Write the page."""
    result, pages = (
        summary.result,
        jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined),
    )
    pages.filters |= {"number": "{:,}".format, "plain": printable}
    template = files(__package__).joinpath("data", "report.html").read_text("utf-8")
    labels = result.labels.tolist()
    classes = _classes(labels, result)
    coloured = [label for label, *_ in classes if label is not None][:_COLOURS]
    page = pages.from_string(template).render(
        summary=summary,
        result=result,
        source=source,
        labels=labels,
        total=len(labels),
        classes=classes[:_CLASSES_SHOWN],
        more_classes=classes[_CLASSES_SHOWN:],
        colours={label: f"c{at}" for at, label in enumerate(coloured)},
        dots=_charts.dots(result),
        curve=_charts.curve(result),
        doubtful=_least_certain(result),
    )
    with replacing(path) as file:
        file.write(page)


def _classes(labels: list[Label | None], result: Result) -> list[_Class]:
    asked = Counter(result.labels[result.origin == Origin.ASKED].tolist())
    return [_Class(label, size, asked[label]) for label, size in Counter(labels).most_common()]


def _least_certain(result: Result) -> list[int]:
    """Return the rows with no label, and then the most doubtful guesses."""
    doubts = np.where(result.origin == Origin.UNKNOWN, 2, result.doubts)
    rows = np.argsort(-doubts, kind="stable")[:_DOUBTS_SHOWN]
    return list(rows[doubts[rows] > 0].tolist())
