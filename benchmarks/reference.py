"""The hull rule's linear program, solved plainly by cvxopt: the baseline, and the tests' judge."""

import numpy as np
from cvxopt import matrix, solvers, spmatrix
from numpy.typing import NDArray


def gauge(point: NDArray[np.float64], corners: NDArray[np.float64]) -> float:
    """Return min ‖a‖₁ subject to Σ aᵢ (cornerᵢ, 1) = (point, 1). The corners span their space."""
    lifted = np.vstack([corners.T, np.ones(len(corners))])
    count = 2 * len(corners)  # a = a⁺ − a⁻, both non-negative
    solution = solvers.lp(
        c=matrix(1.0, (count, 1)),
        G=spmatrix(-1.0, range(count), range(count)),
        h=matrix(0.0, (count, 1)),
        A=matrix(np.hstack([lifted, -lifted])),
        b=matrix(np.append(point, 1.0)),
        options={"show_progress": False},
    )
    return float(solution["primal objective"])
