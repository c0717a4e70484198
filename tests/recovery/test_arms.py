"""`cluster_arms` and `ArmClustering`, as their callers see them."""

import numpy as np
import pytest

from oraclust.errors import (
    AssumptionViolated,
    BudgetExhausted,
    InvalidAnswer,
    InvalidInput,
    SourceFailed,
)
from oraclust.recovery import (
    ArmClustering,
    Origin,
    Pulls,
    cluster_arms,
    datasets,
    estimate_pulls,
    pulls_asymptote,
    pulls_lower_bound,
)

METHODS = ["adaptive", "acb", "uniform"]
MEANS, TRUTH = datasets.arms(60, d=6, k=3, gap=2, seed=0)
PLENTY = {"max_queries": 10**9}
BOUNDS = {"min_gap": 2, "min_group": 20}


def clustered(means=MEANS, k=3, sigma=1.0, *, noise=1.0, seed=0, **options):
    pull = datasets.gaussian_pulls(means, noise, seed=seed)
    return cluster_arms(pull, len(means), k, sigma, seed=seed, **(options or PLENTY))


def refusals(*arguments, **options):
    """Return the messages with which 20 seeds are refused."""
    messages = []
    for seed in range(20):
        try:
            clustered(*arguments, seed=seed, **options)
        except AssumptionViolated as error:
            messages.append(str(error))
    return messages


@pytest.mark.parametrize("method", METHODS)
def test_the_result_has_the_partition_its_centres_and_its_cost(method):
    asked, draw = [], datasets.gaussian_pulls(MEANS + 1000, 5, seed=0)
    result = cluster_arms(
        lambda arms, counts: asked.append(counts.sum()) or (draw(arms, counts) - 1000) / 5,
        n_arms=60, k=3, sigma=1, method=method, min_gap=0.4, min_group=20, seed=0,
    )  # fmt: skip

    assert result.labels.tolist() == TRUTH.tolist()
    assert set(result.origin) == {Origin.IMPLIED}
    assert result.centers[TRUTH] == pytest.approx(MEANS / 5, abs=0.1)
    assert (result.usage.queries, result.usage.rounds) == (sum(asked), len(asked))
    assert result.pulls.sum() == sum(asked)
    assert str(result.guarantee).startswith("The partition is exact, at 95% confidence")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("n", "d", "k", "gap", "noise"),
    [
        (1, 3, 1, 1, 1), (12, 3, 1, 1, 1), (4, 3, 4, 1, 1), (30, 1, 5, 1, 1), (20, 300, 2, 2, 1),
        (30, 3, 3, 1, 0), (30, 3, 3, 1, 0.01), (30, 3, 3, 1e9, 1), (30, 3, 3, 1e-3, 1),
    ],
)  # fmt: skip
def test_extreme_settings(method, n, d, k, gap, noise):
    means, truth = datasets.arms(n, d, k, gap=gap, seed=1)
    result = clustered(means, k, noise=noise, method=method, min_gap=gap, min_group=n // k)
    assert result.labels.tolist() == truth.tolist()


@pytest.mark.parametrize("method", METHODS)
def test_failures_are_as_rare_as_promised(method):
    means, truth = datasets.arms(24, d=2, k=3, gap=1, sizes=[2, 6, 16], seed=0)
    options = {"method": method, "min_gap": 1, "min_group": 2} if method != "adaptive" else PLENTY
    failures = 0
    for seed in range(60):
        try:
            result = clustered(means, seed=seed, confidence=0.7, **options)
            failures += result.labels.tolist() != truth.tolist()
        except AssumptionViolated:
            failures += 1
    assert failures <= 18


def test_bernoulli_arms_are_within_a_sigma_of_one_half():
    rng, means = np.random.default_rng(0), 0.5 + MEANS / 5

    def pull(arms, counts):
        return rng.binomial(counts[:, None], means[arms]) / counts[:, None]

    assert cluster_arms(pull, 60, 3, 0.5, seed=0, **PLENTY).labels.tolist() == TRUTH.tolist()


def test_the_default_method_takes_under_half_of_the_baselines_pulls():
    ours = clustered().usage.queries
    assert all(2 * ours < clustered(method=m, **BOUNDS).usage.queries for m in METHODS[1:])


def test_a_k_that_is_too_large_exhausts_the_budget_and_says_so():
    with pytest.raises(BudgetExhausted, match="only 3 showed: k may be too large") as caught:
        clustered(k=4)
    assert "Nothing is guaranteed" in str(caught.value.partial.guarantee)
    assert caught.value.partial.usage.queries <= 10**9


@pytest.mark.parametrize("method", METHODS)
def test_a_k_that_is_too_large_is_refused_given_a_gap(method):
    group = None if method == "adaptive" else 10
    messages = refusals(k=4, method=method, min_gap=2, min_group=group)
    assert ["fewer than k = 4 groups" in message for message in messages] == [True] * 20


@pytest.mark.parametrize("k", [1, 2])
def test_a_k_that_is_too_small_is_caught_if_the_extra_group_is_as_distinct(k):
    assert sum(f"more than k = {k} groups" in message for message in refusals(k=k)) >= 19


@pytest.mark.parametrize("method", METHODS)
def test_a_gap_exposes_one_arm_that_is_close_to_a_group(method):
    means = MEANS.copy()
    means[17, 0] += 0.3
    assert len(refusals(means, method=method, min_gap=0.3, min_group=1, confidence=0.999)) == 20


@pytest.mark.parametrize("method", METHODS)
def test_an_understated_sigma_is_caught(method):
    messages = refusals(noise=1.5, method=method, **BOUNDS)
    assert sum("understates the noise" in message for message in messages) >= 19


@pytest.mark.parametrize("method", METHODS)
def test_it_is_caught_when_the_noise_lies_only_between_the_centres(method):
    truth, caught = np.arange(80) % 2, 0
    spread = np.append(2, np.full(49, 0.5))  # on average, far below sigma
    for seed in range(20):
        noise = datasets.gaussian_pulls(np.zeros((80, 50)), seed=seed)

        def pull(arms, counts, noise=noise):
            return np.eye(50)[0] * truth[arms, None] + spread * noise(arms, counts)

        with pytest.raises(AssumptionViolated) as error:
            cluster_arms(pull, 80, 2, 1, method=method, min_gap=1, min_group=40, seed=seed)
        caught += "understates the noise: between the groups' centres" in str(error.value)
    assert caught >= 15


@pytest.mark.parametrize(("n", "gap", "excess"), [(200, 6, 2), (30, 3, 1.6), (6, 4, 2)])
def test_it_is_caught_though_the_groups_seem_too_far_apart_to_need_repeats(n, gap, excess):
    means = np.eye(20)[0] * gap * (np.arange(n)[:, None] % 2)
    for seed in range(15):
        noise = datasets.gaussian_pulls(np.zeros((n, 20)), seed=seed)

        def pull(arms, counts, noise=noise):
            return means[arms] + np.append(excess, np.ones(19)) * noise(arms, counts)

        with pytest.raises(AssumptionViolated, match="larger sigma"):
            cluster_arms(pull, n, 2, 1, max_queries=10**6, seed=seed)


@pytest.mark.parametrize("method", METHODS)
def test_a_short_budget_is_never_passed_and_its_pulls_are_not_bought_again(method):
    whole = clustered(method=method, **BOUNDS)
    pull, half = datasets.gaussian_pulls(MEANS, seed=0), whole.usage.queries // 2
    options = {"method": method, "seed": 0, **BOUNDS}
    with pytest.raises(BudgetExhausted) as caught:
        cluster_arms(pull, 60, 3, 1, max_queries=half, **options)
    partial = caught.value.partial
    rest = cluster_arms(pull, 60, 3, 1, known=partial.answers, **options)

    assert partial.usage.queries <= half
    assert Origin.IMPLIED not in set(partial.origin)
    assert partial.usage.queries + rest.usage.queries == whole.usage.queries
    assert rest.centers.tolist() == whole.centers.tolist()


@pytest.mark.parametrize("method", METHODS)
def test_a_machine_takes_in_rounds_that_it_did_not_ask_for(method):
    rng, pull = np.random.default_rng(0), datasets.gaussian_pulls(MEANS, seed=1)
    machine = ArmClustering(60, 3, 1, method=method, seed=0, **BOUNDS)
    while (questions := machine.ask()) is not None:
        if machine.progress().rounds < 12 and rng.random() < 0.5:
            questions = Pulls(rng.choice(60, 7, replace=False), rng.integers(1, 4, 7))
        machine.tell(questions, pull(questions.arms, questions.counts))
    assert machine.result().labels.tolist() == TRUTH.tolist()


def test_a_pull_that_raises_loses_nothing():
    draw, calls = datasets.gaussian_pulls(MEANS, seed=0), iter(range(4))
    with pytest.raises(SourceFailed) as caught:
        cluster_arms(lambda *asked: (next(calls), draw(*asked))[1], 60, 3, 1, **PLENTY)
    assert len(caught.value.partial.answers) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 61}, "only 60 arms"),
        ({"k": 0}, "k must"),
        ({"k": 2.5}, "k must"),
        ({"sigma": 0}, "sigma must"),
        ({"sigma": float("nan")}, "sigma must"),
        ({"max_queries": None}, "give max_queries or min_gap"),
        ({"confidence": 1}, "confidence"),
        ({"method": "best"}, "method"),
        ({"method": "acb"}, "needs both min_gap and min_group"),
        ({"min_group": 3}, "give both"),
        ({"min_gap": 1, "min_group": 21}, "cannot make"),
        ({"known": [1]}, "known must"),
    ],
)
def test_bad_arguments_are_refused_before_any_pull(options, message):
    with pytest.raises(InvalidInput, match=message):
        cluster_arms(pytest.fail, **{"n_arms": 60, "k": 3, "sigma": 1, **PLENTY, **options})


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (np.zeros(3), "shape"),
        (np.zeros((2, 6)), "shape"),
        (np.zeros((3, 0)), "shape"),
        (np.full((3, 6), np.nan), "not finite"),
        ([["a"] * 6] * 3, "real numbers"),
        (None, "real numbers"),
    ],
)
def test_an_unusable_reply_is_refused(reply, message):
    with pytest.raises(InvalidAnswer, match=message):
        cluster_arms(lambda *_: reply, 60, 3, 1, **PLENTY)


@pytest.mark.parametrize("method", METHODS)
def test_the_estimate_is_near_the_cost_and_above_the_bounds(method):
    means, _ = datasets.arms(90, d=6, k=3, gap=3, seed=5)
    options = {"method": method, "min_gap": 3, "min_group": 30}
    estimate = estimate_pulls(90, 3, 6, 3, sigma=2, **options)

    cost = clustered(means, sigma=2, noise=2, seed=7, **options).usage.queries
    assert estimate == pytest.approx(cost, rel=0.25)
    assert pulls_asymptote(90, 3, 3, sigma=2) < pulls_lower_bound(90, 3, 6, 3, sigma=2) < estimate
