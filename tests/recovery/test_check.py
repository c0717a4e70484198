"""The spot check keeps its promise when the assumption is false."""

import math
from contextlib import suppress

import numpy as np
import pytest
from scipy.stats import binom, hypergeom

from oraclust.errors import AssumptionViolated, BudgetExhausted
from oraclust.recovery import HullMargin, recover

RUNS = 800


def one_cluster(n, truth, **options):
    """Identical points: the one known answer implies all, so every query is the check's."""
    return recover(
        np.zeros((n, 1)), lambda rows: truth[rows], assume=HullMargin(1), known={0: 0}, **options
    )


def within(failures, delta):
    return failures <= binom.ppf(0.999, RUNS, delta)


@pytest.mark.parametrize(
    ("n", "max_error", "confidence"),
    [(100_000, 0.01, 0.95), (150, 0.01, 0.95), (100, 0.29, 0.99), (1000, 0.0, 0.9), (2, 0.5, 0.9)],
)
def test_the_sample_is_the_smallest_that_suffices(n, max_error, confidence):
    size = one_cluster(
        n, np.zeros(n, int), max_error=max_error, confidence=confidence
    ).usage.queries

    too_many = math.floor(round(max_error * n, 9)) + 1
    if too_many > n - 1:
        assert size == 0
    else:
        assert hypergeom.pmf(0, n - 1, too_many, size) <= 1 - confidence + 1e-12
        assert hypergeom.pmf(0, n - 1, too_many, size - 1) > 1 - confidence - 1e-12


@pytest.mark.parametrize("silent", [0, 100])
def test_one_error_too_many_passes_at_most_delta_of_the_time(silent):
    truth = np.array([0] * (489 - silent) + [None] * silent + [1] * 11, dtype=object)
    passes = 0
    for seed in range(RUNS):
        with suppress(AssumptionViolated):
            one_cluster(500, truth, max_error=0.02, seed=seed)
            passes += 1

    assert within(passes, 0.05)
    assert passes > 0.02 * RUNS, "the check is dearer than it need be"


def test_the_bound_of_an_unfinished_check_is_understated_at_most_delta_of_the_time():
    truth = np.array([0] * 470 + [1] * 30)
    understated = 0
    for seed in range(RUNS):
        with pytest.raises((AssumptionViolated, BudgetExhausted)) as caught:
            one_cluster(500, truth, max_queries=48, seed=seed)
        shown = caught.value.partial.guarantee.max_error
        understated += shown is not None and shown < 30 / 500

    assert understated > 0
    assert within(understated, 0.05)


def test_a_small_cluster_hidden_in_a_large_one_is_caught():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, size=(1000, 2))
    truth = np.zeros(1000, int)
    truth[np.argsort(np.linalg.norm(X, axis=1))[:11]] = 1
    passes = 0
    for seed in range(100):
        with suppress(AssumptionViolated):
            recover(X, lambda rows: truth[rows], assume=HullMargin(0.5), seed=seed)
            passes += 1

    assert passes <= binom.ppf(0.999, 100, 0.05)


def test_a_rerun_checks_other_rows():
    first, second = (one_cluster(10_000, np.zeros(10_000, int)) for _ in range(2))
    assert first.answers.keys() != second.answers.keys()
