"""Under a true margin no label is wrong, and the inference is exactly the linear program's."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.reference import gauge
from oraclust.errors import AssumptionViolated
from oraclust.recovery import HullMargin, Origin, Recovery, datasets, recover


def exactly(X, truth, gamma, seed=0):
    return recover(X, lambda rows: truth[rows], assume=HullMargin(gamma), max_error=None, seed=seed)


@st.composite
def instances(draw):
    """Clusters in a row along one axis, each gap 2% above the margin, then an affine image."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    m, gamma = draw(st.integers(1, 6)), draw(st.sampled_from([0.01, 0.1, 0.3, 1.0, 3.0]))
    clusters = []
    for _ in range(draw(st.integers(1, 5))):
        size, rank = draw(st.sampled_from([1, 2, 7, 60, 400])), draw(st.integers(0, m))
        shape = draw(st.sampled_from([rng.normal, rng.uniform, rng.exponential]))(size=(size, rank))
        if draw(st.booleans()):
            shape = np.round(3 * shape)  # duplicates, and many points on each face
        clusters.append(shape @ rng.normal(size=(rank, m)) * draw(st.sampled_from([0.01, 1, 10])))
    widths = np.array([np.ptp(cluster[:, 0]) for cluster in clusters])
    gap, edge = 1.02 * gamma * widths.max() or 1.0, 0.0
    for cluster, width in zip(clusters, widths, strict=True):
        cluster[:, 0] += edge - cluster[:, 0].min()
        edge += width + gap
    X = np.vstack(clusters)
    if draw(st.booleans()):
        X = X @ np.linalg.qr(rng.normal(size=(m, m))).Q + draw(st.sampled_from([0, 1e4]))
    X = X * 10.0 ** np.array(draw(st.lists(st.integers(-9, 9), min_size=m, max_size=m)))
    truth = np.repeat(range(len(clusters)), [len(cluster) for cluster in clusters])
    return X, truth, gamma


@settings(max_examples=200)
@given(instances(), st.integers(0, 100))
def test_no_label_is_wrong_where_the_margin_holds(instance, seed):
    X, truth, gamma = instance
    assert exactly(X, truth, gamma, seed).labels.tolist() == truth.tolist()


@settings(max_examples=25)
@given(st.integers(1, 4), st.floats(0.02, 0.5), st.integers(0, 2**32))
def test_the_fixed_point_is_the_one_that_cvxopt_finds(m, gamma, seed):
    X = np.random.default_rng(seed).normal(size=(40, m))
    known = dict.fromkeys(range(m + 2), "a")
    inside, limit = np.arange(len(X)) < len(known), 1 + 2 * gamma
    while found := [row for row in np.flatnonzero(~inside) if gauge(X[row], X[inside]) <= limit]:
        inside[found] = True

    labels = Recovery(X, assume=HullMargin(gamma), known=known).result().labels

    assert (labels == "a").tolist() == inside.tolist()


def test_a_large_cluster_stops_only_where_cvxopt_agrees():
    X = np.random.default_rng(0).standard_t(3, size=(1500, 3))
    known = dict.fromkeys(range(12), "a")
    inside = Recovery(X, assume=HullMargin(0.08), known=known).result().labels == "a"

    assert 1000 < inside.sum() < len(X)
    assert all(gauge(point, X[inside]) > 1.16 for point in X[~inside])


@pytest.mark.parametrize("m", [1, 2, 4])
def test_each_certificate_can_be_checked_from_the_points_alone(m):
    X, truth = datasets.ellipsoids(600, m, seed=m)
    result = exactly(X, truth, 0.2)
    proofs = {row: result.explain(row) for row in np.flatnonzero(result.origin == Origin.IMPLIED)}

    for row, proof in proofs.items():
        weights = np.array(proof.weights)
        np.testing.assert_allclose(weights @ X[list(proof.rows)], X[row], atol=1e-9)
        assert weights.sum() == pytest.approx(1)
        assert np.abs(weights).sum() <= 1.4
    grounded = set(result.answers)
    while ready := {row for row in proofs.keys() - grounded if grounded >= set(proofs[row].rows)}:
        grounded |= ready
    assert len(grounded) == len(X), "some certificates rest on each other"


def test_queries_are_near_the_floor():
    X, truth = datasets.ellipsoids(20_000, m=3, seed=1)
    assert exactly(X, truth, 0.207).usage.queries <= 5 * 4 + 4


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_flat_cluster_costs_its_rank_not_the_dimension(dtype):
    plane, truth = datasets.ellipsoids(3000, seed=2)
    X = (plane @ np.random.default_rng(0).normal(size=(2, 40)) + 5).astype(dtype)

    result = exactly(X, truth, 0.2)

    assert (result.labels == truth).all()
    assert result.usage.queries <= 30


def test_a_grid_does_not_stall_the_solver():
    cube = np.array(list(itertools.product(range(8), repeat=4)))
    X, truth = np.vstack([cube, cube + 12]), np.repeat([0, 1], len(cube))

    result = exactly(X, truth, 0.3)

    assert (result.labels == truth).all()
    assert result.usage.queries <= 16


def test_points_one_bit_apart_are_not_confused():
    X = np.array([[1.0], [np.nextafter(1.0, 2)]] * 10)
    assert exactly(X, np.array([0, 1] * 10), 5).labels.tolist() == [0, 1] * 10


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_extreme_scales(scale):
    X, truth = datasets.ellipsoids(500, seed=3)
    assert (exactly(X * scale, truth, 0.2).labels == truth).all()


def test_a_far_outlier_is_a_cluster_like_any_other():
    X, truth = datasets.ellipsoids(5000, seed=4)
    X[1], truth[1] = 1e15, 9
    assert (exactly(X, truth, 0.2).labels == truth).all()


def test_identical_points_with_different_labels_disprove_the_margin():
    with pytest.raises(AssumptionViolated) as caught:
        Recovery([[1.0], [2.0], [1.0]], assume=HullMargin(0.1), known={0: "a", 2: "b"}).ask()
    assert sorted(caught.value.witness) == [0, 2]


@pytest.mark.parametrize("m", [1, 2, 5])
def test_generated_ellipsoids_have_their_margin(m):
    X, truth = datasets.ellipsoids(100, m, k=3, seed=m)
    for cluster in range(3):
        assert min(gauge(point, X[truth == cluster]) for point in X[truth != cluster]) > 1.414
