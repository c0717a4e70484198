"""Generated data sets whose margin or gap is known."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from oraclust.errors import InvalidInput

from ._options import check_choice, positive, required_count
from ._types import Clusters, Floats, in_order_of_appearance

__all__ = [
    "arms",
    "boxes",
    "curves",
    "ellipsoids",
    "gaussian_pulls",
    "lone_point",
    "spheres",
    "two_axes",
]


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
    if not condition >= 1:
        raise InvalidInput(f"ellipsoids need condition ≥ 1, not {condition=}")
    rng, labels = _labelled(n, m, k, margin, seed)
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


def spheres(
    n: int, m: int = 2, k: int = 5, *, margin: float = 1.0, seed: int | None = None
) -> tuple[Floats, Clusters]:
    """Return `k` balls about their own means, with gaps of `margin` times their radius.

    That is a spherical margin of `margin`, a one-versus-all margin of half of it, centre proximity
    with alpha = 1 + `margin`, and so perturbation resilience with epsilon = `margin`.
    """
    rng, labels = _labelled(n, m, k, margin, seed)
    offsets = _in_ball(n, m, rng)
    for cluster in range(k):
        offsets[labels == cluster] -= offsets[labels == cluster].mean(axis=0)
    centres = _in_ball(k, m, rng)
    closest = np.linalg.norm(centres[:, None] - centres, axis=2)[np.triu_indices(k, 1)].min()
    radius = np.linalg.norm(offsets, axis=1).max() or 1
    return centres[labels] * 1.001 * (2 + margin) * radius / closest + offsets, labels


def curves(
    n: int, m: int = 2, k: int = 5, *, margin: float = 0.1, seed: int | None = None
) -> tuple[Floats, Clusters]:
    """Return `k` nested bowls, which are not convex, with a one-versus-all margin of `margin`."""
    rng, labels = _labelled(n, m, k, margin, seed)
    points = rng.normal(size=(n, m))
    points[:, -1] = np.abs(points[:, -1])
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    # Unit half-spheres that are shifted by s along their axis are √(1 + s²) − 1 apart.
    points[:, -1] += labels * np.sqrt((1 + 2.001 * margin) ** 2 - 1)
    return points, labels


def boxes(n: int, m: int = 2, k: int = 5, *, seed: int | None = None) -> tuple[Floats, Clusters]:
    """Return uniform points in a cube that is cut into `k` axis-aligned boxes, with no gaps."""
    rng, labels = _labelled(n, m, k, 1, seed)
    points, labels = rng.random((n, m)), np.zeros_like(labels)
    for cluster in range(1, k):
        rows = np.flatnonzero(labels == np.bincount(labels).argmax())
        values = points[rows, rng.integers(m)]
        labels[rows[values > np.quantile(values, rng.uniform(0.3, 0.7))]] = cluster
    return points, labels


def two_axes(n: int = 4, *, gap: float = 1e-3) -> tuple[Floats, Clusters]:
    """Return Lemma 2's instance: cluster 0 on the x axis and cluster 1 on the y axis, from `gap`
    to 1. Its SVM margin vanishes with `gap`. Its one-versus-all margin is unbounded, if cluster 0
    measures along y and cluster 1 along x.
    """
    _labelled(n, 2, 2, gap, None)
    labels = np.arange(n) % 2
    return np.eye(2)[labels] * np.linspace(gap, 1, (n + 1) // 2).repeat(2)[:n, None], labels


def lone_point(
    n: int, shape: Literal["simplex", "cross", "circle"] = "simplex", *, seed: int | None = None
) -> tuple[Floats, Clusters]:
    """Return a lower bound's instance: a random one of `n` points is a cluster of its own.

    Args:
        shape: A "simplex" has any one-versus-all margin below 1 (Theorem 3). Boxes coslice a
            "cross", the points ±eᵢ (Theorem 4). Half-planes coslice a "circle" (Theorem 5).
    """
    check_choice("shape", shape, ["simplex", "cross", "circle"])
    rng, _ = _labelled(n, 1, 2, 1, seed)
    rows = np.arange(n)
    if shape == "circle":
        points = np.column_stack([np.cos(2 * np.pi * rows / n), np.sin(2 * np.pi * rows / n)])
    else:
        points = np.eye(n) if shape == "simplex" else np.kron(np.eye((n + 1) // 2), [[1], [-1]])[:n]
    return points, (rows == rng.integers(n)).astype(np.intp)


def arms(
    n: int,
    d: int = 2,
    k: int = 5,
    *,
    gap: float = 1.0,
    sizes: Sequence[int] | None = None,
    seed: int | None = None,
) -> tuple[Floats, Clusters]:
    """Return the means of `n` arms in `d` dimensions, and their `k` groups, of equal `sizes`.

    All centres are `gap` apart if k ≤ d + 1. Otherwise they are points of a grid with that step.
    The groups are numbered as `cluster_arms` numbers them.
    """
    n, d, k = required_count("n", n), required_count("d", d), required_count("k", k)
    given = np.bincount(np.arange(n) % k).tolist() if sizes is None else list(sizes)
    if len(given) != k or sum(given) != n or min(given) < 1:
        raise InvalidInput(f"{n} arms cannot make {k} groups of the sizes {given!r:.200}")
    if k <= d + 1:
        corners = np.linalg.cholesky(np.eye(k - 1) + 1) / np.sqrt(2)
        centres = np.vstack([np.zeros(k - 1), corners])
    else:
        axes = min(d, (k - 1).bit_length())
        shape = [int(np.ceil(k ** (1 / axes)))] * axes
        centres = np.column_stack(np.unravel_index(np.arange(k), shape)).astype(float)
    rng = np.random.default_rng(seed)
    rotation = np.linalg.qr(rng.normal(size=(d, centres.shape[1]))).Q
    labels = rng.permutation(np.repeat(np.arange(k), given))
    centres = positive("gap", gap) * (centres - centres.mean(axis=0)) @ rotation.T
    return centres[labels], in_order_of_appearance(labels)


def gaussian_pulls(
    means: Floats, sigma: float = 1.0, *, seed: int | None = None
) -> Callable[[ArrayLike, ArrayLike], Floats]:
    """Return a `pull` for arms with these `means`, and noise of `sigma` in every direction."""
    rng = np.random.default_rng(seed).spawn(1)[0]  # independent of `arms` under the same seed

    def pull(arms: ArrayLike, counts: ArrayLike) -> Floats:
        drawn: Floats = rng.normal(means[np.asarray(arms)], sigma / np.sqrt(counts)[:, None])
        return drawn

    return pull


def _labelled(
    n: int, m: int, k: int, margin: float, seed: int | None
) -> tuple[np.random.Generator, Clusters]:
    if not (n >= k >= 2 and m >= 1 and margin > 0):
        raise InvalidInput(
            f"a data set needs n ≥ k ≥ 2, m ≥ 1 and margin > 0, not {n=}, {k=}, {m=}, {margin=}"
        )
    rng = np.random.default_rng(seed)
    return rng, rng.permutation(n) % k


def _in_ball(count: int, m: int, rng: np.random.Generator) -> Floats:
    directions = rng.normal(size=(count, m))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return directions * rng.random((count, 1)) ** (1 / m)


def _stretch(m: int, condition: float, rng: np.random.Generator) -> Floats:
    rotation = np.linalg.qr(rng.normal(size=(m, m))).Q
    eigenvalues = np.r_[1, condition, rng.uniform(1, condition, m)][:m]
    stretch: Floats = rotation * np.sqrt(eigenvalues)
    return stretch
