"""Data frames, sparse matrices, categories and gaps; and a result in a notebook."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from oraclust.errors import BudgetExhausted, InvalidInput
from oraclust.recovery import HullMargin, cluster_arms, datasets, recover

RNG = np.random.default_rng(0)
COLOURS = RNG.choice(np.array(["red", "NA", "blue", None]), 2000)
SIZES = np.where(RNG.random(2000) < 0.2, np.nan, RNG.normal(1000, 100, 2000))
TRUTH = np.where(COLOURS == "NA", 0, 1 + np.isnan(SIZES))
COLUMNS = {"size": SIZES, "colour": COLOURS.tolist()}
QUICK = {"max_error": 0.05, "seed": 0}


def test_categories_and_gaps_are_learnt_from_in_any_kind_of_table():
    tables = [
        frame := pd.DataFrame(COLUMNS),
        frame.convert_dtypes().astype({"colour": "category"}),
        pl.DataFrame(COLUMNS, nan_to_null=True),
        np.array([SIZES, COLOURS]).T,
    ]
    first, *others = (recover(table, TRUTH.take, **QUICK) for table in tables)
    assert (first.labels == TRUTH).all()
    assert first.usage.queries < 200
    assert all(other.answers == first.answers for other in others)

    later = pd.DataFrame({"size": [np.nan, 900, 900], "colour": ["blue", "NA", "red"]})
    assert pickle.loads(pickle.dumps(first.classifier())).predict(later).tolist() == [2, 0, 1]
    with pytest.raises(InvalidInput, match="the columns that the recovery had"):
        first.classifier().predict(later.rename(columns={"size": "weight"}))


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame(COLUMNS), "'colour' holds categories"),
        (pl.DataFrame({"size": SIZES}), "missing in row .*, column 'size'"),
        (pd.DataFrame({"day": pd.to_datetime(["2027-01-01"])}), "column 'day'"),
        (sparse.csr_array((2**15, 2**15)), "sparse"),
    ],
)
def test_a_margin_refuses_them_by_name(X, message):
    with pytest.raises(InvalidInput, match=message):
        recover(X, pytest.fail, assume=HullMargin(0.2))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_column_of_lists_or_a_sparse_matrix_is_its_numbers(frame):
    X, truth = datasets.ellipsoids(300, seed=0)
    for form in frame({"embedding": X.tolist()}), sparse.coo_matrix(X):
        assert (recover(form, truth.take, assume=HullMargin(0.2)).points == X).all()


def test_a_wide_sparse_matrix_is_never_made_dense():
    truth = np.arange(1000) % 3
    words = np.c_[
        RNG.integers(10, size=(1000, 8)) + 10 * truth[:, None], RNG.integers(10**4, size=1000)
    ]
    X = sparse.csr_array((np.ones(words.size), (np.arange(1000).repeat(9), words.ravel())))
    result = recover(X, truth.take, **QUICK)
    assert result.points.shape == (1000, 256)
    assert (result.labels == truth).all()
    assert result.usage.queries < 200


def test_ids_in_a_frame_are_not_passed_over_in_silence():
    for ids, message in [
        (range(2000), "numbers the rows"),
        (map("p{}".format, range(2000)), "ids"),
    ]:
        with pytest.warns(UserWarning, match=f"'id' .*{message}"), pytest.raises(BudgetExhausted):
            recover(pd.DataFrame({"id": list(ids), **COLUMNS}), pytest.fail, max_queries=0)


def test_a_frames_index_and_names_carry_over():
    X, truth = datasets.ellipsoids(300, seed=0)
    table = pd.DataFrame(X, columns=["a", "b"], index=range(300, 0, -1))
    result = recover(table, truth.take, assume=HullMargin(0.2))
    assert (table.join(result.to_frame()).label == truth).all()
    assert (result.classifier().predict(table) == truth).all()
    with pytest.raises(InvalidInput, match="must have the columns"):
        result.classifier().predict(table[["b", "a"]])


def test_a_result_shows_itself_and_its_doubts_mark_its_errors():
    X = RNG.normal(size=(1500, 2))
    names = np.where(X[:, 0] > 0, "<b>", "a&b")
    result = recover(X, names.take, **QUICK)
    frame = result.to_frame()

    assert frame.origin.value_counts()["asked"] == result.history[-1].queries
    assert (frame.doubt[frame.origin == "asked"] == 0).all()
    assert frame.doubt[frame.label != names].median() > 10 * frame.doubt.median()
    assert "&lt;b&gt;" in result._repr_html_()
    assert str(result.guarantee) in result._repr_html_()

    arms = cluster_arms(lambda arms, _: 9.0 * (arms[:, None] % 2), 4, 2, sigma=1, min_gap=9)
    assert arms.to_frame().label.tolist() == [0, 1, 0, 1]
    assert "partition is exact" in arms._repr_html_()
