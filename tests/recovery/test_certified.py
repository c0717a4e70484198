"""Recovery with no assumption, on real digits and on hard cases."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.datasets import load_digits, make_blobs
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, RadiusNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_info, threadpool_limits

from oraclust.errors import BudgetExhausted, InvalidInput, SourceFailed
from oraclust.recovery import HullMargin, Origin, Recovery, drive, recover

DIGITS, NUMBERS = load_digits(return_X_y=True)


def blobs(n, classes=3, spread=0.5, width=4):
    return make_blobs(n, width, centers=classes, cluster_std=spread, random_state=0)


def honest(X, truth, **options):
    """Recover, or go as far as the budget allows, and hold the result to its own guarantee."""
    asked = []

    def ask(rows):
        asked.extend(rows)
        return truth[rows]

    try:
        result = recover(X, ask, **{"seed": 0} | options)
        assert result.guarantee.max_error == options.get("max_error", 0.01)
    except BudgetExhausted as error:
        result = error.partial
    pairs = zip(result.labels, truth, strict=True)
    wrong = sum(None not in pair and pair[0] != pair[1] for pair in pairs)
    assert wrong <= result.guarantee.max_error * len(X)
    assert len(asked) == len(set(asked)) == result.usage.queries
    assert result.labels[asked].tolist() == truth[asked].tolist()
    return result


def test_digits_are_labelled_from_under_half_of_them():
    result = honest(DIGITS, NUMBERS)
    assert result.usage.queries < len(DIGITS) / 2
    assert set(result.origin) == {Origin.ASKED, Origin.PREDICTED}
    assert str(result.guarantee) == "At most 1% of the labels are wrong, at 95% confidence."
    assert "predicted" in str(result.explain(list(result.origin).index(Origin.PREDICTED)))


def test_one_class_costs_little_more_than_the_floor():
    assert honest(blobs(5000)[0], np.array(["same"] * 5000)).usage.queries < 420


def test_units_and_useless_features_need_no_care():
    X, truth = blobs(4000)
    noise = np.random.default_rng(0).normal(size=(4000, 2)) * 1e9
    assert honest(np.c_[X * 1e-6 + 5, noise, np.ones(4000)], truth).usage.queries < 500


def test_hundreds_of_classes():
    X, truth = blobs(6000, classes=300, width=12)
    assert honest(X, truth).usage.queries < 1500


@pytest.mark.parametrize("place", [(40, 40), (0, 0)], ids=["outside", "between"])
def test_a_separate_cluster_of_ten_is_labelled_in_full(place):
    centres = [(-10, 0), (10, 0), (0, 14), place]
    X, truth = make_blobs(
        [33_330] * 3 + [10], centers=centres, cluster_std=[1, 1, 1, 0.3], random_state=0
    )
    assert (honest(X, truth).labels[truth == 3] == 3).all()


def test_overlapping_classes_cost_about_their_overlap():
    X, truth = make_blobs(3000, centers=[(-1.5, 0), (1.5, 0)], random_state=0)
    assert honest(X, truth).usage.queries < 1800


@pytest.mark.parametrize(("max_error", "most"), [(0.01, 2000), (0.1, 400)])
def test_a_noisy_oracle_is_reproduced_as_far_as_asked(max_error, most):
    X, truth = blobs(2000)
    slips = np.random.default_rng(0).random(2000) < 0.03
    assert honest(X, (truth + slips) % 3, max_error=max_error).usage.queries < most


@pytest.mark.parametrize("X", [blobs(600)[0], np.zeros((600, 2))], ids=["spread", "identical"])
def test_labels_that_are_pure_noise_are_bought(X):
    result = honest(X, np.random.default_rng(0).integers(3, size=600))
    assert result.usage.rounds < 50


def test_twins_with_different_labels():
    X, truth = blobs(1000)
    honest(np.r_[X, X[:40]], np.r_[truth, truth[:40] + 1])


def test_an_oracle_that_often_cannot_say_costs_little_more():
    X, truth = blobs(5000)
    truth = np.where(np.random.default_rng(0).random(5000) < 0.3, None, truth)
    result = honest(X, truth)
    assert result.usage.queries < 500
    assert result.guarantee.cannot_say == list(result.answers.values()).count(None) > 50


def test_an_oracle_that_never_says_yields_no_label():
    result = recover(blobs(200)[0], lambda rows: [None] * len(rows))
    assert result.guarantee.cannot_say == result.guarantee.unlabelled == 200


@pytest.mark.parametrize("n", [1, 2, 3, 30])
@pytest.mark.parametrize("max_error", [0, 0.01, 0.9])
def test_tiny_sets(n, max_error):
    honest(DIGITS[:n], NUMBERS[:n], max_error=max_error)


def test_a_larger_budget_buys_a_tighter_bound():
    results = [honest(DIGITS, NUMBERS, max_queries=most) for most in (1, 20, 100, 300)]
    bounds = [result.guarantee.max_error for result in results]
    assert [result.usage.queries for result in results] == [1, 20, 100, 300]
    assert bounds == sorted(bounds, reverse=True)
    assert np.less(bounds, [1, 1, 0.5, 0.08]).all()
    assert all(result.guarantee.unlabelled == 0 for result in results)


def test_progress_says_early_what_the_budget_affords():
    seen = []
    result = honest(DIGITS, NUMBERS, max_queries=250, on_progress=seen.append)
    assert all(now.affordable_error > 0.01 for now in seen)
    assert seen[-1].affordable_error == result.guarantee.max_error
    assert 0.4 < seen[-2].affordable_error / result.guarantee.max_error < 2.5


def test_progress_foretells_the_cost_and_does_not_change_it():
    seen = []
    result = honest(DIGITS, NUMBERS, on_progress=seen.append)
    assert result.answers == honest(DIGITS, NUMBERS).answers
    assert all(0.25 < (p.queries + p.queries_left) / result.usage.queries < 4 for p in seen)
    assert seen[0].errors_left > 10 * seen[-2].errors_left
    assert (seen[-1].queries_left, seen[-1].settled) == (0, len(DIGITS))


def test_few_rounds_when_each_is_a_wait():
    assert honest(DIGITS, NUMBERS, target_rounds=8).usage.rounds <= 8
    sizes = []
    recover(DIGITS, lambda rows: sizes.append(len(rows)) or NUMBERS[rows], batch_size=100, seed=0)
    assert 90 <= np.median(sizes) <= max(sizes) == 100  # a check's rounds have random sizes
    assert len(sizes) < 12


def test_recorded_rounds_rebuild_a_recovery_whose_budget_was_raised():
    first, rounds = Recovery(DIGITS, max_queries=200, seed=0), []
    while sum(map(len, rounds)) < 200:
        rounds.append(questions := first.ask())
        first.tell(questions, NUMBERS[questions.rows])
    with pytest.raises(BudgetExhausted, match="needs about"):
        first.ask()
    second = Recovery(DIGITS, seed=0)
    for questions in rounds:
        second.tell(questions, NUMBERS[questions.rows])
    first.allow(None)

    assert second.result().guarantee == first.result().guarantee
    assert second.ask().rows.tolist() == first.ask().rows.tolist()


def test_recoveries_repeat_on_any_number_of_threads_and_leave_that_number_alone():
    with threadpool_limits(1):
        alone = honest(DIGITS, NUMBERS).answers
    with threadpool_limits(2, "blas"), ThreadPoolExecutor() as threads:
        before = threadpool_info()
        results = list(threads.map(honest, [DIGITS] * 2, [NUMBERS] * 2))
        assert threadpool_info() == before
    assert [result.answers for result in results] == [alone] * 2


def test_appended_rows_start_from_the_earlier_answers():
    first = honest(DIGITS[:1400], NUMBERS[:1400])
    assert honest(DIGITS, NUMBERS, known=first.answers).usage.rounds < first.usage.rounds


def test_the_classifier_labels_later_points_with_the_oracles_own_values():
    names = np.array([f"digit {number}" for number in NUMBERS])
    classifier = honest(DIGITS[::2], names[::2]).classifier()
    assert classifier.score(DIGITS[1::2], names[1::2]) > 0.95


@pytest.mark.parametrize(
    "model",
    [
        SVC(decision_function_shape="ovo"),
        KNeighborsClassifier(30),
        GaussianNB(priors=[0.3, 0.3, 0.4]),
        make_pipeline(StandardScaler(), LogisticRegression()),
    ],
    ids=lambda model: type(model).__name__,
)
def test_any_classifier_may_be_the_model(model):
    result = honest(*blobs(3000), model=model)
    assert result.usage.queries < 600
    assert type(result.classifier()) is type(model)
    assert not hasattr(model, "classes_")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": SVC}, "must be a scikit-learn classifier"),
        ({"model": LinearRegression()}, "must be a scikit-learn classifier"),
        ({"model": MultinomialNB()}, "Negative values"),
        ({"model": SVC(), "assume": HullMargin(1)}, "not both"),
        ({"batch_size": 5, "target_rounds": 5}, "not both"),
        ({"target_rounds": 1}, "target_rounds"),
        ({"max_error": None}, "needs an assumption"),
    ],
)
def test_bad_options_are_refused_before_any_question(options, message):
    with pytest.raises(InvalidInput, match=message):
        recover(blobs(100)[0], pytest.fail, **options)


def test_a_model_that_fails_later_is_reported_and_loses_nothing():
    with pytest.warns(RuntimeWarning, match="stands in for it: No neighbors found"):
        honest(DIGITS, NUMBERS, model=RadiusNeighborsClassifier(5))


class Interrupted(GaussianNB):
    """Stands for Ctrl-C in the middle of the fit that has `at` rows."""

    at = None

    def fit(self, X, y):
        if len(X) == Interrupted.at:
            Interrupted.at = None
            raise KeyboardInterrupt
        return super().fit(X, y)


def test_an_interrupted_fit_loses_no_answer_and_the_recovery_can_go_on():
    X, truth = blobs(20_000)
    recovery, Interrupted.at = Recovery(X, model=Interrupted(), batch_size=25, seed=0), 50
    with pytest.raises(KeyboardInterrupt) as caught:
        drive(recovery, lambda questions: truth[questions.rows])
    assert len(caught.value.partial.answers) == 50
    assert (drive(recovery, lambda questions: truth[questions.rows]).labels == truth).all()


def test_what_a_generator_yielded_before_it_failed_is_kept():
    def ask(rows):
        yield from NUMBERS[rows[:15]]
        raise OSError

    with pytest.raises(SourceFailed) as caught:
        recover(DIGITS, ask)
    answers = caught.value.partial.answers
    assert len(answers) == 15
    assert list(answers.values()) == NUMBERS[list(answers)].tolist()


def test_a_classifier_keeps_labels_as_they_are_or_refuses():
    X, truth = blobs(60)
    assert set(honest(X, 0 * truth, model=SVC()).classifier().predict(X)) == {0}
    with pytest.raises(InvalidInput, match="all text, or all 64-bit integers"):
        honest(X, np.array([1, "1", 2], dtype=object)[truth]).classifier()


def test_an_ample_budget_raises_no_alarm():
    seen = []
    honest(DIGITS, NUMBERS, max_queries=1200, on_progress=seen.append)
    assert {now.affordable_error for now in seen} == {None}
