"""Exact recovery under a convex hull margin.

Section 3 of Bressan, Cesa-Bianchi, Lattanzi and Paudice, "On Margin-Based Cluster Recovery with
Oracle Queries" (2021), with a stronger rule of inference than the paper's: see `_region`.
"""

from ._flat import squared_norms
from ._margin import HullMargin
from ._measuring import hull_margin

__all__ = ["HullMargin", "hull_margin", "squared_norms"]
