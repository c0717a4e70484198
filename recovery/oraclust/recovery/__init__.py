"""Which question to ask next, and what follows from the answers. Start with `recover`."""

from . import datasets
from ._answers import plain_label, read_known
from ._concepts import Boxes, Concepts, coslicing_dimension
from ._drivers import OnProgress, drive, drive_async
from ._guarantee import Guarantee
from ._hull import HullMargin
from ._machine import Recovery
from ._margins import ClusterMargins, Margin, measure_margins
from ._metric import MetricMargin
from ._options import Options, whole_number
from ._points import as_points
from ._questions import Labels, Pairs, Questions, SameCluster
from ._recover import recover
from ._result import Explanation, Origin, Progress, Result, Usage
from ._spherical import SphericalMargin
from ._strategy import Assumption, Certificate, Contradiction, Problem, Strategy
from ._types import Known, Label

__all__ = [
    "Assumption",
    "Boxes",
    "Certificate",
    "ClusterMargins",
    "Concepts",
    "Contradiction",
    "Explanation",
    "Guarantee",
    "HullMargin",
    "Known",
    "Label",
    "Labels",
    "Margin",
    "MetricMargin",
    "OnProgress",
    "Options",
    "Origin",
    "Pairs",
    "Problem",
    "Progress",
    "Questions",
    "Recovery",
    "Result",
    "SameCluster",
    "SphericalMargin",
    "Strategy",
    "Usage",
    "as_points",
    "coslicing_dimension",
    "datasets",
    "drive",
    "drive_async",
    "measure_margins",
    "plain_label",
    "read_known",
    "recover",
    "whole_number",
]
