"""Recovery under a one-versus-all margin, in any pseudometric (Section 4 of the paper)."""

from ._margin import MetricMargin
from ._measuring import metric_margin
from ._space import Metric, space_of

__all__ = ["Metric", "MetricMargin", "metric_margin", "space_of"]
