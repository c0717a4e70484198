"""The inequalities behind the guarantees for arms, by simulation."""

import numpy as np
import pytest

from oraclust.recovery._arms._centres import Guess
from oraclust.recovery._arms._evidence import Bets, Evidence
from oraclust.recovery._arms._samples import Round
from oraclust.recovery._arms._tails import cumulant, false_merger, false_split, misplacement

DRAWS = 200_000


@pytest.mark.parametrize("tilt", [-0.3, 0.2])
def test_gaussian_noise_attains_the_cumulant(tilt):
    first, second = np.random.default_rng(0).normal([1, 0, 0], 1, (2, DRAWS, 3))
    simulated = np.log(np.exp(tilt * np.vecdot(first, second)).mean())
    assert simulated == pytest.approx(cumulant(np.array(tilt), 1, 3), abs=0.01)


def test_the_split_sample_test_errs_less_than_its_bounds():
    first, second = np.random.default_rng(0).normal(size=(2, DRAWS, 5))
    apart = np.eye(5)[0] * 4
    assert 0 < np.mean(np.vecdot(first, second) >= 8) < false_split(16, 5) < 0.1
    assert 0 < np.mean(np.vecdot(first + apart, second + apart) <= 8) < false_merger(16, 5) < 0.6


@pytest.mark.parametrize(("own", "centre"), [(20, 20), (20, 400)])
def test_the_classifier_errs_less_than_its_bound(own, centre):
    rng = np.random.default_rng(0)
    arm = rng.normal(0, own**-0.5, (2, DRAWS, 4))
    right, wrong = rng.normal(0, centre**-0.5, (2, 2, DRAWS, 4))
    misplaced = np.vecdot(*(arm - wrong - np.eye(4)[0])) <= np.vecdot(*(arm - right))
    assert 0 < misplaced.mean() < misplacement(own, centre, 1, 4) < 0.5


def test_evidence_against_an_arms_own_group_is_a_fair_bet():
    rng, n = np.random.default_rng(0), 50_000
    labels, counts = np.arange(n) % 3, rng.integers(1, 4, n).astype(float)
    means = rng.normal(size=(3, 2))[labels] + rng.normal(size=(n, 2)) / np.sqrt(counts)[:, None]
    guess = Guess(np.eye(2), rng.normal(0, 0.3, (3, 2)), rng.normal(size=(n, 3)))  # all wrong
    evidence = Evidence(np.arange(n), 3)
    evidence.add(Round(np.arange(n), counts, means), guess, Bets(guess.centres))

    own = evidence.under(labels)[np.arange(n), labels]
    assert np.exp(own).mean() == pytest.approx(1, abs=0.02)
    assert own.std() > 0.3
