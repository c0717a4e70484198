"""Exact recovery under a convex hull margin.

Section 3 of Bressan, Cesa-Bianchi, Lattanzi and Paudice, "On Margin-Based Cluster Recovery with
Oracle Queries" (2021), with a stronger rule of inference than the paper's: see `_region`.
"""

from ._margin import HullMargin

__all__ = ["HullMargin"]
