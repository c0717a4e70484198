"""Generated data sets whose margin is known."""

import numpy as np

from oraclust.errors import InvalidInput

from ._types import Clusters, Floats

__all__ = ["ellipsoids"]


def ellipsoids(
    n: int,
    m: int = 2,
    k: int = 5,
    *,
    margin: float = 1.0,
    condition: float = 100.0,
    seed: int | None = None,
) -> tuple[Floats, Clusters]:
    """Return `n` points in `m` dimensions, spread evenly over `k` ellipsoids, and their labels.

    This is the setting of Bressan, Cesa-Bianchi, Lattanzi and Paudice (2020). Each ellipsoid has
    its own quadratic form, with condition number `condition`, in which every other cluster is more
    than 1 + `margin` times as far from its centre as its own points are. That gives a hull margin
    of (√(1 + `margin`) − 1)/2, or 0.207 by default. The ellipsoids are as large as that allows.
    """
    if not (n >= k >= 2 and m >= 1 and margin > 0 and condition >= 1):
        raise InvalidInput(
            "ellipsoids need n ≥ k ≥ 2, m ≥ 1, margin > 0 and condition ≥ 1, "
            f"not {n=}, {k=}, {m=}, {margin=}, {condition=}"
        )
    rng = np.random.default_rng(seed)
    labels = rng.permutation(n) % k
    centres = _in_ball(k, m, rng)
    to_ball = [_stretch(m, condition, rng) for _ in range(k)]
    points = centres[labels]
    offsets = _in_ball(n, m, rng)
    ratio = 1.001 * np.sqrt(1 + margin)

    def largest_radius(cluster: int) -> float:
        others = (points[labels != cluster] - centres[cluster]) @ to_ball[cluster]
        return float(np.linalg.norm(others, axis=1).min() / ratio)

    # Resize whichever ellipsoid lacks its margin, until none does. Each pass shrinks one.
    radii = np.full(k, np.inf)
    while (cluster := next((c for c in range(k) if largest_radius(c) < radii[c]), -1)) >= 0:
        radii[cluster] = 0.99 * largest_radius(cluster)
        shape = radii[cluster] * np.linalg.inv(to_ball[cluster])
        points[labels == cluster] = centres[cluster] + offsets[labels == cluster] @ shape
    return points, labels


def _in_ball(count: int, m: int, rng: np.random.Generator) -> Floats:
    directions = rng.normal(size=(count, m))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return directions * rng.random((count, 1)) ** (1 / m)


def _stretch(m: int, condition: float, rng: np.random.Generator) -> Floats:
    rotation = np.linalg.qr(rng.normal(size=(m, m))).Q
    eigenvalues = np.r_[1, condition, rng.uniform(1, condition, m)][:m]
    stretch: Floats = rotation * np.sqrt(eigenvalues)
    return stretch
