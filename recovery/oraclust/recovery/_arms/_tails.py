"""Chernoff bounds for split-sample statistics, which estimate a squared distance without bias.

Let Z and Z′ be independent estimates of θ in d dimensions, each sub-Gaussian with variance v. For
−1 < u < 1, with a *signal* of s = |θ|²/v:

    ln E exp(u⟨Z, Z′⟩/v) ≤ s·u/(1 − u) − (d/2)·ln(1 − u²)

Gaussian noise attains it. Every u gives a valid bound, so a grid is enough to find a good one.
"""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from .._types import Floats

TILTS = np.geomspace(1e-4, 0.99, 200)


def cumulant(tilt: Floats, signal: Floats | float, dimension: int) -> Floats:
    """Return the bound above, at u = `tilt`."""
    return signal * tilt / (1 - tilt) - dimension / 2 * np.log1p(-(tilt**2))


def false_split(signal: float, dimension: int) -> float:
    """Bound the chance that equal means give ⟨Z, Z′⟩ ≥ Δ²/2, where `signal` is Δ²/v."""
    return float(np.exp(np.min(cumulant(TILTS, 0, dimension) - TILTS * signal / 2)))


def false_merger(signal: float, dimension: int) -> float:
    """Bound the chance that means at least Δ apart give ⟨Z, Z′⟩ ≤ Δ²/2."""
    return float(np.exp(np.min(cumulant(-TILTS, signal, dimension) + TILTS * signal / 2)))


def misplacement(own: float, centre: float, gap: float, dimension: int) -> float:
    """Bound the chance that the statistic puts an arm nearer to one wrong centre than to its own.

    Each of the two estimates has `own` pulls of the arm, and `centre` pulls of each centre.
    """
    variance, coupling = 1 / own + 1 / centre, 2 / (own * centre) + 1 / centre**2
    squeeze = 1 - (TILTS / variance) ** 2 * coupling
    exponents = -dimension * np.log(squeeze) - gap**2 / variance * TILTS * (1 - TILTS) / squeeze
    return float(np.exp(exponents.min()))


def fewest(suffices: Callable[[int], bool]) -> int:
    """Return the smallest number of pulls that `suffices`, if all larger ones do too."""
    return 1 + bisect_left(range(1, 2**62), True, key=suffices)
