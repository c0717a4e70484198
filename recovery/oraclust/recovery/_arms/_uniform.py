"""Uniform sampling: T pulls of every arm, and then k-means.

T is what ACB's classifier needs if each centre is estimated from the smallest group's other arms.
Nothing proves that k-means then finds the true partition, so fresh pulls do. They show that its k
clusters lie in different groups, and that each arm belongs with its cluster.
"""

import warnings

import numpy as np

from .._types import Clusters, Floats
from ._acb import split_distances
from ._inspection import confirm
from ._refusals import too_few_groups
from ._tails import false_merger, false_split, fewest, misplacement
from ._trial import Plan, Trial

_DISTINCTNESS_RISK = 0.04  # of δ, for each of the two ways in which that test can err


def uniform(trial: Trial) -> Plan[Clusters]:
    """Return each arm's group."""
    options, n_arms, dimension = trial.options, len(trial.order), trial.samples.dimension
    (gap, min_group), risk = options.separation(), options.delta / (n_arms * options.k)
    half = fewest(lambda n: misplacement(n, n * max(min_group - 1, 1), gap, dimension) <= risk)
    yield from trial.pull_twice(np.arange(n_arms), half)

    labels = _k_means(trial.samples.means, options.k, int(trial.rng.integers(2**31)))
    _, firsts, labels = np.unique(labels, return_index=True, return_inverse=True)
    trial.labels, trial.representatives, trial.inspecting = labels, firsts.tolist(), True
    trial.noise.aim(
        np.array([trial.samples.means[labels == j].mean(0) for j in range(len(firsts))])
    )
    yield from _tell_apart(trial)
    yield from confirm(trial, labels, thorough=True)
    yield from trial.vet_sigma()
    return labels


def _k_means(means: Floats, k: int, seed: int) -> Clusters:
    """Cluster the leading principal components, from starts that favour large and small groups."""
    from sklearn.cluster import KMeans  # slow to import
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.utils.extmath import randomized_svd

    left, singular, _ = randomized_svd(means - means.mean(axis=0), k, random_state=seed)
    points = left * singular
    farthest, distances = [], np.full(len(points), np.inf)
    for _ in range(k):
        farthest.append(points[distances.argmax()])
        distances = np.minimum(distances, np.linalg.norm(points - farthest[-1], axis=1))
    models = KMeans(k, n_init=3, random_state=seed), KMeans(k, init=np.array(farthest), n_init=1)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # too few groups
        labels: Clusters = min((m.fit(points) for m in models), key=lambda m: m.inertia_).labels_
    return labels


def _tell_apart(trial: Trial) -> Plan[None]:
    """Raise `AssumptionViolated` unless there are k representatives, and each two differ."""
    options, arms, dimension = (
        trial.options,
        np.array(trial.representatives),
        trial.samples.dimension,
    )
    (gap, _), risk = options.separation(), _DISTINCTNESS_RISK * options.delta / options.k**2

    def sharp(n: int) -> bool:
        return max(err(gap**2 * n / 2, dimension) for err in (false_split, false_merger)) <= risk

    first, second = yield from trial.pull_twice(arms, fewest(sharp))
    same = split_distances(first.means, second.means, (first.means, second.means)) <= gap**2 / 2
    if len(distinct := arms[~np.tril(same, -1).any(axis=1)]) < options.k:
        raise too_few_groups(options, distinct.tolist())
