"""Which question to ask next, and what follows from the answers. Start with `recover`.

For noisy measurements in place of labels, start with `cluster_arms`.
"""

from . import datasets
from ._answers import plain_label, read_known
from ._arms import (
    ArmClustering,
    ArmGuarantee,
    ArmOptions,
    ArmResult,
    cluster_arms,
    estimate_pulls,
    pulls_asymptote,
    pulls_lower_bound,
)
from ._concepts import Boxes, Concepts, coslicing_dimension
from ._drivers import OnProgress, drive, drive_async
from ._features import Features
from ._guarantee import Guarantee
from ._hull import HullMargin
from ._machine import Recovery
from ._margins import ClusterMargins, Margin, measure_margins
from ._metric import MetricMargin
from ._options import Options, required_count, whole_number
from ._points import Axes, as_points
from ._questions import Labels, Pairs, Pulls, Questions, SameCluster
from ._recover import recover
from ._result import Explanation, Milestone, Origin, Progress, Result, Usage
from ._spherical import SphericalMargin
from ._strategy import Assumption, Certificate, Contradiction, Problem, Strategy
from ._types import Known, Label, PointsLike

__all__ = [
    "ArmClustering",
    "ArmGuarantee",
    "ArmOptions",
    "ArmResult",
    "Assumption",
    "Axes",
    "Boxes",
    "Certificate",
    "ClusterMargins",
    "Concepts",
    "Contradiction",
    "Explanation",
    "Features",
    "Guarantee",
    "HullMargin",
    "Known",
    "Label",
    "Labels",
    "Margin",
    "MetricMargin",
    "Milestone",
    "OnProgress",
    "Options",
    "Origin",
    "Pairs",
    "PointsLike",
    "Problem",
    "Progress",
    "Pulls",
    "Questions",
    "Recovery",
    "Result",
    "SameCluster",
    "SphericalMargin",
    "Strategy",
    "Usage",
    "as_points",
    "cluster_arms",
    "coslicing_dimension",
    "datasets",
    "drive",
    "drive_async",
    "estimate_pulls",
    "measure_margins",
    "plain_label",
    "pulls_asymptote",
    "pulls_lower_bound",
    "read_known",
    "recover",
    "required_count",
    "whole_number",
]
