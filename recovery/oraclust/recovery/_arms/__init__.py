"""Clustering from bandit feedback: the exact partition of noisy arms, with a chance of 1 − δ.

`_machine` runs one of three plans: `_adaptive`, `_acb` or `_uniform`. Each opens with its proof.
"""

from ._cluster import cluster_arms
from ._costs import estimate_pulls, pulls_asymptote, pulls_lower_bound
from ._machine import ArmClustering
from ._options import ArmOptions
from ._result import ArmGuarantee, ArmResult

__all__ = [
    "ArmClustering",
    "ArmGuarantee",
    "ArmOptions",
    "ArmResult",
    "cluster_arms",
    "estimate_pulls",
    "pulls_asymptote",
    "pulls_lower_bound",
]
