"""How many pulls each arm gets in a round of sorting. Nothing here affects more than the cost."""

import numpy as np

from .._types import Clusters, Floats, Rows

# A round buys a share of what an arm still needs. Small steps overshoot less, and take more rounds.
_STEP = 0.3
_SHORTEST, _LONGEST = 0.025, 0.3  # as shares of its whole cost


def strides(needs: Floats, costs: Floats, spent: Floats) -> Floats:
    """Return each arm's next pulls.

    Args:
        needs: By arm and group, the pulls that it should still take to rule the group out.
        costs: The same, starting from no evidence.
        spent: The pulls that each arm has had. One that is far over its cost takes longer strides.
    """
    need, cost = needs.max(axis=1), np.where(needs, costs, 0).max(axis=1)
    scale = np.maximum(cost, spent)
    counts = np.clip(_STEP * need, _SHORTEST * scale, _LONGEST * scale)
    return np.where(need, np.ceil(np.minimum(counts, spent + 1)), 0)


def reference_pulls(counts: Floats, needs: Floats, labels: Clusters, order: Rows) -> Floats:
    """Return the pulls for each group's representative, whose mean the others are compared with.

    Against a reference of m pulls, an arm's n pulls do the work of n − n²/(n + m). The result
    minimises the representative's own pulls plus about that waste.
    """
    arms = order[needs[order].any(axis=1)]
    if not arms.size:
        return np.zeros(needs.shape[1])
    blame = needs[arms] ** 2  # which groups hold each arm up
    waste = blame * (counts[arms] ** 2 / blame.sum(axis=1))[:, None]
    own = np.eye(needs.shape[1])[labels[arms]] * counts[arms, None]
    free = np.cumsum(own, axis=0) - own  # what earlier arms add to the references
    choices = np.unique(np.ceil(np.geomspace(1, np.linalg.norm(counts), 16)))
    costs = [pulls + (waste / (pulls + free)).sum(axis=0) for pulls in choices]
    return np.where(waste.any(axis=0), choices[np.argmin(costs, axis=0)], 0)
