"""Same-cluster oracles serve every mode."""

import numpy as np
import pytest
from sklearn.datasets import load_digits

from oraclust.errors import AssumptionViolated, BudgetExhausted, InvalidAnswer, InvalidInput
from oraclust.recovery import (
    Boxes,
    HullMargin,
    MetricMargin,
    Origin,
    Pairs,
    Recovery,
    SameCluster,
    SphericalMargin,
    datasets,
    recover,
)

X, TRUTH = datasets.spheres(2000, 2, margin=2, seed=0)


def oracle(truth):
    """Return a same-cluster oracle that fails if it is asked anything twice."""
    asked = set()

    def ask(pairs):
        for pair in map(frozenset, pairs.tolist()):
            assert len(pair) == 2
            assert pair not in asked
            asked.add(pair)
        return [None if None in (a, b) else a == b for a, b in truth[pairs].tolist()]

    return SameCluster(ask)


def wrong(result, truth):
    names = {label: truth[row] for row, label in result.answers.items()}
    assert len(set(names.values())) == len(names)
    pairs = zip(result.labels, truth, strict=True)
    return sum(None not in (label, true) and names[label] != true for label, true in pairs)


@pytest.mark.parametrize("options", [{}, {"batch_size": 10}, {"target_rounds": 5}], ids=str)
@pytest.mark.parametrize(
    "assume",
    [
        HullMargin(1),
        HullMargin(1, method="cheatrec"),
        MetricMargin(1),
        SphericalMargin(2),
        Boxes(),
        None,
    ],
    ids=repr,
)
def test_every_mode(assume, options):
    result = recover(X, oracle(TRUTH), assume=assume, seed=0, **options)
    assert wrong(result, TRUTH) == result.guarantee.unlabelled == 0
    assert result.guarantee.max_error == 0.01
    assert result.usage.queries < 2 * len(result.answers)


def test_a_digit_costs_little_more_than_one_pair():
    digits, numbers = load_digits(return_X_y=True)
    result = recover(digits, oracle(numbers), seed=0)
    assert wrong(result, numbers) <= 17
    assert result.usage.queries < 1.5 * len(result.answers)


def test_a_new_cluster_is_never_taken_for_the_last_one_left():
    truth = np.where(np.arange(2000) % 25, TRUTH, 9)
    with pytest.raises(AssumptionViolated, match="does not hold"):
        recover(X, oracle(truth), assume=MetricMargin(1), seed=0)


@pytest.mark.parametrize("assume", [MetricMargin(1), None], ids=repr)
@pytest.mark.parametrize("silent", [0.4, 1])
@pytest.mark.parametrize("seed", range(3))
def test_an_oracle_that_cannot_say(assume, silent, seed):
    truth = np.where(np.random.default_rng(seed).random(300) < silent, None, TRUTH[:300])
    result = recover(X[:300], oracle(truth), assume=assume, max_error=0.1, seed=seed)
    assert wrong(result, truth) == 0
    assert set(truth[result.origin == Origin.UNKNOWN]) == {None}


@pytest.mark.parametrize("n", [1, 2, 3])
@pytest.mark.parametrize("assume", [Boxes(), None], ids=repr)
def test_tiny_sets(n, assume):
    result = recover(X[:n], oracle(TRUTH), assume=assume)
    assert wrong(result, TRUTH[:n]) == result.guarantee.unlabelled == 0


def test_a_budget_counts_pairs_and_its_answers_are_known_next_time():
    with pytest.raises(BudgetExhausted) as caught:
        recover(X, oracle(TRUTH), max_queries=150, seed=0)
    partial = caught.value.partial
    assert partial.usage.queries == 150
    assert partial.guarantee.max_error < 0.08
    again = recover(X, oracle(TRUTH), assume=MetricMargin(1), max_error=None, known=partial.answers)
    assert (again.usage.queries, wrong(again, TRUTH)) == (0, 0)


@pytest.mark.parametrize("assume", [HullMargin(1), None], ids=repr)
def test_recorded_rounds_rebuild_it_whatever_the_order_in_each_pair(assume):
    first, second = (Recovery(X, assume=assume, pairs=True, seed=0) for _ in range(2))
    while questions := first.ask():
        verdicts = np.equal(*TRUTH[questions.rows].T)
        first.tell(questions, verdicts)
        second.tell(Pairs(questions.rows[::-1, ::-1]), verdicts[::-1])
    assert second.ask() is None
    assert second.result().labels.tolist() == first.result().labels.tolist()


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1], [1, 2, 0]])
def test_a_breach_of_transitivity_is_reported_with_its_three_points(order):
    recovery = Recovery(X, pairs=True)
    *first, last = ([((5, 7), True), ((7, 9), True), ((5, 9), False)][at] for at in order)
    for pair, verdict in first:
        recovery.tell(Pairs(np.array([pair])), [verdict])
    with pytest.raises(AssumptionViolated, match="not transitive") as caught:
        recovery.tell(Pairs(np.array([last[0]])), [last[1]])
    assert caught.value.witness in ([5, 7, 9], [9, 7, 5])
    assert caught.value.partial.guarantee.max_error is None


def test_a_verdict_that_is_none_is_named():
    with pytest.raises(InvalidAnswer, match="gave 'no' for the pair"):
        recover(X, SameCluster(lambda pairs: ["no"] * len(pairs)), assume=Boxes())


def test_going_on_from_a_partial_results_answers_asks_nothing_twice():
    points, truth = datasets.spheres(300, 2, 15, seed=0)
    ask, known = oracle(truth), {}
    options = {"assume": MetricMargin(0.4), "max_error": None, "max_queries": 7, "seed": 0}
    for _ in range(60):
        try:
            result = recover(points, ask, known=known, **options)
            break
        except BudgetExhausted as error:
            known = error.partial.answers
    assert wrong(result, truth) == result.guarantee.unlabelled == 0


@pytest.mark.parametrize("silent", range(12))
def test_one_row_that_cannot_be_judged_costs_no_other_its_label(silent):
    truth = np.where(np.arange(12) == silent, None, TRUTH[:12])
    result = recover(X[:12], oracle(truth), assume=Boxes(), batch_size=50, seed=0)
    assert np.flatnonzero(result.origin == Origin.UNKNOWN).tolist() == [silent]


def test_a_known_row_that_cannot_be_judged_is_named_early():
    truth = np.array([None, *TRUTH[1:]])
    with pytest.raises(InvalidInput, match="the known row 0") as caught:
        recover(X, oracle(truth), assume=Boxes(), known={0: "a"})
    assert caught.value.partial.usage.queries < 40
