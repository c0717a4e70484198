"""The one-versus-all margin in each kind of space, and the margins that data has."""

from functools import cache

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist, squareform

from benchmarks.reference import gauge
from oraclust.errors import InvalidInput
from oraclust.recovery import (
    HullMargin,
    Labels,
    MetricMargin,
    Origin,
    Recovery,
    SameCluster,
    datasets,
    measure_margins,
    recover,
)

X, TRUTH = datasets.curves(600, 3, 3, margin=0.2, seed=0)


def exact(X, truth, assume):
    result = recover(X, truth.take, assume=assume, max_error=None, seed=0)
    assert (result.labels == truth).all()
    return result


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "chebyshev", "cosine", "sqeuclidean"])
@pytest.mark.parametrize("seed", range(4))
def test_the_closure_is_the_rules_fixed_point(metric, seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(40, 2)) + 1
    distances, inside = cdist(points, points, metric), np.arange(40) < 2
    for _ in range(40):
        inside = distances[inside].min(axis=0) <= 0.15 * distances[np.ix_(inside, inside)].max()
    recovery = Recovery(points, assume=MetricMargin(0.15, metric), max_error=None)
    recovery.tell(Labels(np.arange(2)), [0, 0])
    assert ((recovery.result().origin != Origin.UNKNOWN) == inside).all()


def test_a_name_a_function_and_a_matrix_agree():
    answers = exact(X, TRUTH, MetricMargin(0.2)).answers
    assert exact(X, TRUTH, MetricMargin(0.2, lambda a, b: np.linalg.norm(a - b))).answers == answers
    assert exact(squareform(pdist(X)), TRUTH, MetricMargin(0.2, "precomputed")).answers == answers
    for scale in (2.0**-900, 2.0**900):
        assert exact(X * scale, TRUTH, MetricMargin(0.2)).answers == answers


def test_each_explanation_holds():
    result = exact(X, TRUTH, MetricMargin(0.2))
    for row in np.flatnonzero(result.origin == Origin.IMPLIED):
        anchor, first, second = rows = list(result.explain(row).rows)
        assert (TRUTH[rows] == TRUTH[row]).all()
        assert np.linalg.norm(X[row] - X[anchor]) <= 0.2 * np.linalg.norm(X[first] - X[second])


@cache
def edits(a, b):
    if not (a and b):
        return len(a + b)
    return min(edits(a[1:], b) + 1, edits(a, b[1:]) + 1, edits(a[1:], b[1:]) + (a[0] != b[0]))


def test_strings_under_edit_distance():
    words = ["invoice", "shipment", "password"]
    typos = [(word[:i] + word[i + 1 :], word) for word in words for i in range(len(word))]
    strings, truth = zip(*typos, strict=True)
    assert exact(strings, np.array(truth), MetricMargin(1, edits)).usage.queries <= 6


def test_lemma_2s_instance_is_recovered_with_its_two_pseudometrics():
    metrics = {0: lambda a, b: abs(a[1] - b[1]), 1: lambda a, b: abs(a[0] - b[0])}
    points, truth = datasets.two_axes(200, gap=1e-9)
    assert exact(points, truth, MetricMargin(1e6, metrics)).usage.queries == 2
    assert max(c.metric.gamma for c in measure_margins(points, truth)) < 1e-8


@pytest.mark.parametrize(
    ("points", "metric", "message"),
    [
        (X, lambda a, b: -1, "distance -1.0 between the rows 0 and 0"),
        (X, lambda a, b: np.nan, "distance nan"),
        (X, lambda a, b: max(0, a[0] - b[0]), "not symmetric"),
        (X, lambda a, b: 1 / (1 + abs(a - b).sum()), "similarity"),
        (X, lambda a, b: "far", "must return a number"),
        (X, "precomputed", "square matrix"),
        (np.triu(np.ones((3, 3)), 1), "precomputed", "not symmetric"),
        (np.eye(3) - 1, "precomputed", "not negative"),
        (X, "manhatan", "no metric of scipy"),
        (np.vstack([X, [0, 0, 0]]), "cosine", "between the rows 0 and 600"),
        ("abc", edits, "list or an array"),
    ],
)
def test_a_bad_metric_is_named_before_any_question(points, metric, message):
    with pytest.raises(InvalidInput, match=message):
        recover(points, pytest.fail, assume=MetricMargin(0.2, metric))


def test_a_label_with_no_pseudometric_is_named_and_loses_nothing():
    assume = MetricMargin(0.2, {0: "euclidean", 1: "euclidean"})
    with pytest.raises(InvalidInput, match="the label 2, but metric has only") as caught:
        recover(X, TRUTH.take, assume=assume)
    assert 2 in caught.value.partial.answers.values()
    with pytest.raises(InvalidInput, match="names no labels"):
        recover(X, SameCluster(pytest.fail), assume=assume)


@pytest.mark.parametrize("seed", range(4))
def test_measured_margins_are_those_of_the_definitions(seed):
    points, truth = datasets.ellipsoids(90, 1 + seed, 3, seed=seed)
    clusters = measure_margins(points, truth)
    for cluster in clusters:
        inside, outside = points[truth == cluster.label], points[truth != cluster.label]
        gauges = [gauge(point, inside) for point in outside]
        assert cluster.hull.gamma == pytest.approx((min(gauges) - 1) / 2, rel=1e-4)
        assert cluster.metric.gamma == pytest.approx(
            cdist(inside, outside).min() / pdist(inside).max()
        )
        assert (outside[np.argmin(gauges)] == points[cluster.hull.rows[0]]).all()
    exact(points, truth, HullMargin(0.999 * min(cluster.hull.gamma for cluster in clusters)))


def test_a_large_clusters_diameter_is_exact():
    points, truth = datasets.spheres(4000, 5, 2, seed=0)
    for cluster in measure_margins(points, truth):
        length = np.linalg.norm(np.subtract(*points[list(cluster.metric.rows[2:])]))
        assert length == pytest.approx(pdist(points[truth == cluster.label]).max())


def test_margins_of_lone_and_coincident_points():
    lone, twin, _ = measure_margins(
        [[5, 5], [0, 0], [0, 0], [1, 2], [1, 2]], ["a", "b", "c", "c", None]
    )
    assert (lone.hull.gamma, lone.metric.gamma) == (np.inf, np.inf)
    assert (twin.hull.gamma, twin.metric.gamma) == (0, 0)


def test_a_measured_margin_needs_no_triangle_inequality():
    truth = np.arange(160) // 80
    points = np.random.default_rng(22).normal(size=(160, 3)) + 20 * truth[:, None]
    squares = cdist(points, points, "sqeuclidean")
    margin = measure_margins(squares, truth, "precomputed")[0].metric
    assert margin.gamma == pytest.approx(squares[:80, 80:].min() / squares[:80, :80].max())


def test_a_function_may_round_below_zero():
    def cosine(a, b):
        return 1 - a @ b / np.linalg.norm(a) / np.linalg.norm(b)

    points = np.eye(3)[TRUTH] + np.random.default_rng(0).random((600, 3)) / 50
    assert exact(points, TRUTH, MetricMargin(5, cosine)).usage.queries < 12
