"""`recover` as a user meets it."""

import asyncio
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from oraclust.errors import AssumptionViolated, BudgetExhausted, InvalidInput, SourceFailed
from oraclust.recovery import HullMargin, Origin, Recovery, datasets, drive_async, recover

X, TRUTH = datasets.ellipsoids(3000, seed=0)
MARGIN = HullMargin(0.2)


class Oracle:
    def __init__(self, labels=TRUTH):
        self.labels, self.rounds = labels, []

    def __call__(self, rows):
        self.rounds.append(rows.tolist())
        return self.labels[rows]

    @property
    def asked(self):
        return [row for rows in self.rounds for row in rows]


def test_the_result_accounts_for_every_question():
    oracle = Oracle()
    result = recover(X, oracle, assume=MARGIN)

    assert result.labels.tolist() == TRUTH.tolist()
    assert result.labels.dtype.kind == "i"
    assert len(set(oracle.asked)) == len(oracle.asked) == result.usage.queries
    assert result.usage.rounds == len(oracle.rounds)
    assert result.answers == {row: TRUTH[row] for row in oracle.asked}
    assert set(np.flatnonzero(result.origin == Origin.ASKED)) == set(oracle.asked)
    assert str(result.guarantee) == (
        "Every label is right if a hull margin of 0.2 holds; even if it does not, "
        "at most 1% are wrong, at 95% confidence."
    )


def test_an_unchecked_result_says_so():
    guarantee = recover(X, Oracle(), assume=MARGIN, max_error=None).guarantee
    assert (guarantee.assumption, guarantee.max_error, guarantee.confidence) == (MARGIN, None, None)
    assert "not checked" in str(guarantee)


def test_labels_are_the_oracles_own_values():
    names = np.array(["007", 7, "7", "", 2**70], dtype=object)[TRUTH]
    assert recover(pd.DataFrame(X), Oracle(names), assume=MARGIN).labels.tolist() == names.tolist()


def test_the_recorded_seed_repeats_a_recovery():
    first = recover(X, Oracle(), assume=MARGIN)
    assert recover(X, Oracle(), assume=MARGIN, seed=first.seed).answers == first.answers


def test_known_answers_are_free_and_are_not_evidence():
    first = recover(X, Oracle(), assume=MARGIN)
    unchecked = recover(X, Oracle(), assume=MARGIN, known=first.answers, max_error=None)
    oracle = Oracle()
    recover(X, oracle, assume=MARGIN, known=first.answers, seed=first.seed)

    assert unchecked.usage.queries == 0
    assert len(oracle.asked) > 200
    assert not first.answers.keys() & set(oracle.asked)


def test_batch_size_sets_the_size_of_rounds():
    oracle = Oracle()
    recover(X, oracle, assume=MARGIN, batch_size=40, seed=0)
    assert len(oracle.rounds[0]) == max(map(len, oracle.rounds)) == 40


@pytest.mark.parametrize("limit", [0, 7, 100])
def test_a_budget_is_spent_exactly_and_nothing_is_lost(limit):
    oracle = Oracle()
    with pytest.raises(BudgetExhausted) as caught:
        recover(X, oracle, assume=MARGIN, max_queries=limit)
    partial = caught.value.partial

    assert len(oracle.asked) == len(partial.answers) == limit
    labelled = partial.origin != Origin.UNKNOWN
    assert (partial.labels[labelled] == TRUTH[labelled]).all()
    assert partial.guarantee.unlabelled == (~labelled).sum()
    assert partial.guarantee.max_error is None or partial.guarantee.max_error > 0.01


def test_a_budget_that_just_suffices_is_no_error():
    needed = recover(X, Oracle(), assume=MARGIN, seed=1).usage.queries
    assert recover(X, Oracle(), assume=MARGIN, seed=1, max_queries=needed).usage.queries == needed


def test_rows_where_the_oracle_cannot_say_are_unknown():
    labels = np.where(np.arange(len(X)) % 3, TRUTH, None)
    result = recover(X, Oracle(labels), assume=MARGIN, seed=0)

    silent = {row for row, label in result.answers.items() if label is None}
    assert set(np.flatnonzero(result.origin == Origin.UNKNOWN)) == silent
    assert result.guarantee.cannot_say == len(silent) > 0
    assert result.usage.queries < 350


def test_an_oracle_that_can_never_say_ends():
    result = recover(X, lambda rows: [None] * len(rows), assume=MARGIN)
    assert set(result.labels) == {None}
    assert result.usage.rounds < 20


@pytest.mark.parametrize("seed", range(10))
def test_a_false_margin_is_disproved_by_its_witness(seed):
    iris = pd.read_csv(Path(__file__).parents[1] / "data" / "iris.csv")
    labels = iris.pop("label").to_numpy()
    with pytest.raises(AssumptionViolated, match="witness rows") as caught:
        recover(iris, Oracle(labels), assume=HullMargin(1), seed=seed)
    error = pickle.loads(pickle.dumps(caught.value))

    assert Origin.IMPLIED not in error.partial.origin
    assert error.partial.guarantee.assumption is None
    shown = {row: labels[row] for row in error.witness}
    with pytest.raises(AssumptionViolated):
        Recovery(iris, assume=HullMargin(1), known=shown).ask()


def test_an_oracles_exception_is_the_cause_and_keeps_the_answers():
    oracle = Oracle()

    def flaky(rows):
        return oracle(rows) if len(oracle.rounds) < 3 else 1 / 0

    with pytest.raises(SourceFailed) as caught:
        recover(X, flaky, assume=MARGIN)

    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    assert caught.value.partial.answers.keys() == set(oracle.asked)


@pytest.mark.parametrize(
    ("reply", "message", "kept"),
    [
        (lambda rows: [0, 1], "2 answers to 4 questions", 0),
        (lambda rows: [0, 0, 0, 0.5], r"0\.5 for row", 3),
        (lambda rows: [0, 0, 0, np.nan], "nan for row", 3),
        (lambda rows: dict.fromkeys(rows, 0), "flat list", 0),
        (lambda rows: "abcd", "flat list", 0),
        (lambda rows: None, "flat list", 0),
    ],
)
def test_an_unusable_reply_is_named(reply, message, kept):
    with pytest.raises(InvalidInput, match=message) as caught:
        recover(X, reply, assume=HullMargin(1e-6), batch_size=4)
    assert isinstance(caught.value, SourceFailed)
    assert len(caught.value.partial.answers) == kept


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": [[0, 1], [2, np.nan]]}, "missing in row 1, column 1"),
        ({"X": pd.DataFrame({"a": [0, 1], "b": [np.inf, 0]})}, "inf in row 0, column 'b'"),
        ({"X": pd.DataFrame({"a": [0, 1], "b": ["1", "x"]})}, "'b' holds categories"),
        ({"X": np.ma.masked_equal([[0, 1]], 1)}, "row 0, column 1"),
        ({"X": [[0, 1], [2]]}, "row 1 has 1 values"),
        ({"X": []}, "no rows"),
        ({"X": np.empty((3, 0))}, "no columns"),
        ({"X": [1, 2]}, "reshape"),
        ({"X": [[1j]]}, "real numbers"),
        ({"X": [[2**60], [2**60 + 1]]}, "tell apart"),
        ({"ask": TRUTH}, "ask must be a function"),
        ({"assume": 0.2}, "HullMargin"),
        ({"assume": HullMargin}, "HullMargin"),
        ({"max_error": 1}, "max_error"),
        ({"confidence": 95}, "confidence"),
        ({"batch_size": 0}, "batch_size"),
        ({"max_queries": 2.5}, "max_queries"),
        ({"seed": -1}, "seed"),
        ({"known": {-1: "a"}}, "row -1"),
        ({"known": {0: 0.5}}, "0.5 for row 0"),
    ],
)
def test_bad_input_is_named_before_anything_is_asked(arguments, message):
    oracle = Oracle()
    with pytest.raises(InvalidInput, match=message):
        recover(**{"X": X, "ask": oracle, "assume": MARGIN, **arguments})
    assert not oracle.rounds


@pytest.mark.parametrize("gamma", [0, -1, np.nan, np.inf, "0.2", True])
def test_a_margin_must_be_positive(gamma):
    with pytest.raises(InvalidInput, match="positive number"):
        HullMargin(gamma)


def test_a_machine_is_rebuilt_from_its_rounds_without_picking():
    original, rounds = Recovery(X, assume=MARGIN, seed=5), []
    while (questions := original.ask()) is not None:
        assert original.ask().rows.tolist() == questions.rows.tolist()
        original.tell(questions, TRUTH[questions.rows])
        rounds.append(questions)

    rebuilt = Recovery(X, assume=MARGIN, seed=5)
    for questions in rounds[:-1]:
        rebuilt.tell(questions, TRUTH[questions.rows])

    assert rebuilt.ask().rows.tolist() == rounds[-1].rows.tolist()


def test_the_async_driver_asks_the_same_and_reports_progress():
    async def oracle(questions):
        return TRUTH[questions.rows]

    seen = []
    result = asyncio.run(drive_async(Recovery(X, assume=MARGIN, seed=5), oracle, seen.append))

    assert result.answers == recover(X, Oracle(), assume=MARGIN, seed=5).answers
    assert [progress.rounds for progress in seen] == list(range(1, result.usage.rounds + 1))
    assert seen[-2].checking
    assert seen[-1].settled == len(X)


def test_explanations_read_as_sentences():
    result = recover(X, Oracle(), assume=MARGIN)
    asked, implied = (list(result.origin).index(o) for o in (Origin.ASKED, Origin.IMPLIED))

    assert str(result.explain(asked)) == f"Row {asked} is {TRUTH[asked]}: the oracle said so."
    assert "implied by" in str(result.explain(implied))
    with pytest.raises(InvalidInput, match="no row 3000"):
        result.explain(3000)


@pytest.mark.parametrize("kind", [KeyboardInterrupt, ZeroDivisionError])
def test_an_interruption_keeps_the_answers(kind):
    def interrupt(_):
        raise kind

    with pytest.raises(kind) as caught:
        recover(X, oracle := Oracle(), assume=MARGIN, on_progress=interrupt)
    assert list(caught.value.partial.answers) == oracle.asked
