"""The martingale keeps its promise, against a player who knows the truth and wants to break it."""

import numpy as np
import pytest
from scipy.stats import binom
from sklearn.naive_bayes import GaussianNB

from benchmarks.fooling import TRAPS, is_fooled
from oraclust.recovery._certified._course import _share_of_delta
from oraclust.recovery._certified._evidence import Evidence, Wager
from oraclust.recovery._types import CANNOT_SAY, OPEN

N, DELTA, RUNS = 300, 0.2, 1000


def steady(round, truth, rng):
    """The same ten errors throughout, at nearly the least rate."""
    return np.arange(N) < 10, np.full(N, 1.02)


def shifting(round, truth, rng):
    """Other errors in each round, so that no label has all the support."""
    return (np.arange(N) - 2 * round) % N < 12, np.full(N, 1.1)


def uneven(round, truth, rng):
    """Many errors that are cheap to catch, beside a few that are hard to."""
    return np.arange(N) < 30, np.where(np.arange(N) < 5, 1.05, rng.uniform(1.5, 8, N))


def is_understated(player, seed):
    """Play some rounds, and look at the bound after every few answers."""
    rng, answered = np.random.default_rng(seed), np.full(N, OPEN)
    truth = np.where(np.arange(N) % 17 == 16, CANNOT_SAY, 0)
    evidence = Evidence(answered, DELTA)
    for round in range(6):
        errs, rates = player(round, truth, rng)
        is_open = answered == OPEN
        wager = Wager.draw(np.where(is_open, errs, OPEN), rates[is_open], 0.05, 25, rng)
        for rows in np.array_split(wager.rows, 3):
            answered[rows] = truth[rows]
            standing = evidence.standing(wager)
            wrong = (answered == OPEN) & (truth >= 0) & (standing.labels != truth)
            if wrong.sum() > standing.most_wrong():
                return True
        evidence.add(wager)
    return False


@pytest.mark.parametrize("player", [steady, shifting, uneven])
def test_no_bound_is_ever_understated_but_for_delta(player):
    failures = sum(is_understated(player, seed) for seed in range(RUNS))
    assert failures <= binom.ppf(0.999, RUNS, DELTA)
    assert failures > (0.7 * DELTA * RUNS if player is steady else 0), "the check is slack"


def test_the_wealth_has_mean_one():
    wealths = []
    for seed in range(3000):
        rng, answered = np.random.default_rng(seed), np.full(8, OPEN)
        evidence = Evidence(answered, delta=1)
        wager = Wager.draw(np.arange(8) % 2, np.linspace(1.2, 5, 8), 0.3, 2, rng)
        answered[wager.rows] = 0
        evidence.add(wager)
        hidden = np.count_nonzero(answered[1::2] == OPEN)
        wealths.append(np.exp(hidden * wager.duration - evidence.standing().deficit))
    assert np.mean(wealths) == pytest.approx(1, abs=4 * np.std(wealths) / np.sqrt(len(wealths)))


def test_all_restarts_together_stay_within_delta():
    assert 0.999 < sum(map(_share_of_delta, range(10_000))) < 1


@pytest.mark.parametrize("trap", TRAPS)
def test_a_whole_recovery_is_fooled_at_most_delta_of_the_time(trap):
    runs, options = 40, {"model": GaussianNB(), "confidence": 1 - DELTA}
    failures = sum(is_fooled(TRAPS[trap], seed, **options) for seed in range(runs))
    assert failures <= binom.ppf(0.99, runs, DELTA)
