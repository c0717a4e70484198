"""Which question to ask next, and what follows from the answers. Start with `recover`."""

from . import datasets
from ._answers import plain_label, read_known
from ._drivers import OnProgress, drive, drive_async
from ._guarantee import Guarantee
from ._hull import HullMargin
from ._machine import Recovery
from ._options import Options, whole_number
from ._points import as_points
from ._questions import Labels
from ._recover import recover
from ._result import Explanation, Origin, Progress, Result, Usage
from ._strategy import Assumption
from ._types import Label

__all__ = [
    "Assumption",
    "Explanation",
    "Guarantee",
    "HullMargin",
    "Label",
    "Labels",
    "OnProgress",
    "Options",
    "Origin",
    "Progress",
    "Recovery",
    "Result",
    "Usage",
    "as_points",
    "datasets",
    "drive",
    "drive_async",
    "plain_label",
    "read_known",
    "recover",
    "whole_number",
]
