"""ACB as published by Thuot, Carpentier, Giraud and Verzelen (2024), with constants from `_tails`.

1. Test random candidates on ever more pulls. Drop one as soon as its split-sample distance to some
   representative is below Δ²/2. One that survives all r tests represents a new group.
2. Estimate each centre twice, from J pulls of its representative.
3. Pull every other arm twice I = KJ/N times, and give it the nearest centre by the same statistic.

Candidates come in passes of N/m. One pass meets a given group with a chance of at least 1 − 1/e,
and keeps its first arm of that group with at least 1/2. The representatives' estimates are renewed
for each pass, which makes the passes independent.
"""

import math
from collections.abc import Iterable

import numpy as np

from .._types import Clusters, Floats
from ._inspection import confirm
from ._refusals import too_few_groups
from ._tails import false_merger, false_split, fewest, misplacement
from ._trial import Plan, Trial

# Shares of δ. `_noise` and `_inspection` take the rest.
_MISSED_GROUP, _REPEATED_GROUP, _MISPLACED_ARM = 0.04, 0.04, 0.9

_FOUND_IN_A_PASS = (1 - 1 / math.e) / 2


def acb(trial: Trial) -> Plan[Clusters]:
    """Return each arm's group."""
    yield from _find_representatives(trial)
    labels = yield from _classify(trial)
    yield from trial.vet_sigma()
    yield from confirm(trial, labels)
    return labels


def split_distances(first: Floats, second: Floats, centres: Iterable[Floats]) -> Floats:
    """Return ⟨μ̂ − ĉ, μ̂′ − ĉ′⟩ by row of the two estimates, and by centre."""
    pairs = zip(*centres, strict=True)
    return np.column_stack([np.vecdot(first - one, second - other) for one, other in pairs])


def _find_representatives(trial: Trial) -> Plan[None]:
    options, n_arms = trial.options, len(trial.order)
    k, gap, min_group = options.k, *options.separation()
    passes = math.ceil(math.log(_MISSED_GROUP * options.delta / k, 1 - _FOUND_IN_A_PASS))
    size = math.ceil(n_arms / min_group)
    tests = _test_sizes(trial, _REPEATED_GROUP * options.delta / (passes * size))

    found = trial.representatives = [int(trial.order[0])]
    for _ in range(passes):
        estimates = np.empty((2, 0, trial.samples.dimension))
        for candidate in trial.rng.choice(n_arms, size, replace=False).tolist():
            if len(found) == k:
                return
            if new := found[estimates.shape[1] :]:
                twins = yield from trial.pull_twice(np.array(new), tests[-1])
                estimates = np.append(estimates, [twin.means for twin in twins], axis=1)
            for pulls in [] if candidate in found else tests:
                first, second = yield from trial.pull_twice(np.array([candidate]), pulls)
                if split_distances(first.means, second.means, estimates).min() <= gap**2 / 2:
                    break
                if pulls == tests[-1]:
                    found.append(candidate)
    if len(found) < k:
        raise too_few_groups(options, found)


def _test_sizes(trial: Trial, risk: float) -> list[int]:
    """Return n₁, 2n₁, 4n₁, …, n_max. The last lets a known group through with a chance of `risk`,
    and all together stop a new group with a chance of at most 1/2.
    """
    (gap, _), dimension = trial.options.separation(), trial.samples.dimension
    last = fewest(lambda n: false_split(gap**2 * n / 2, dimension) <= risk)

    def sizes(first: int) -> list[int]:
        doublings = max(0, math.ceil(math.log2(last / first)))
        return [*(first * 2**s for s in range(doublings)), max(first, last)]

    def lenient(first: int) -> bool:
        tests = sizes(first)
        stops = (false_merger(gap**2 / (1 / n + 1 / tests[-1]), dimension) for n in tests)
        return (trial.options.k - 1) * sum(stops) <= 1 / 2

    return sizes(fewest(lenient))


def _classify(trial: Trial) -> Plan[Clusters]:
    options, found, n_arms = trial.options, trial.representatives, len(trial.order)
    k, (gap, _), dimension = options.k, options.separation(), trial.samples.dimension
    labels = np.zeros(n_arms, dtype=np.intp)
    labels[found] = np.arange(k)
    if k in (1, n_arms):
        return labels
    risk = _MISPLACED_ARM * options.delta / ((n_arms - k) * (k - 1))
    own = fewest(lambda n: misplacement(n, n * n_arms / k, gap, dimension) <= risk)

    centres = yield from trial.pull_twice(np.array(found), math.ceil(own * n_arms / k))
    trial.noise.aim(centres[0].means + centres[1].means)
    first, second = yield from trial.pull_twice(np.setdiff1d(trial.order, found), own)
    distances = split_distances(first.means, second.means, (centres[0].means, centres[1].means))
    labels[first.arms] = distances.argmin(axis=1)
    return labels
