"""What every assumption must do, checked against brute force over all clusterings."""

from contextlib import suppress
from itertools import combinations, product

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from benchmarks.reference import gauge
from oraclust.errors import AssumptionViolated, InvalidInput
from oraclust.recovery import (
    Assumption,
    Boxes,
    Concepts,
    HullMargin,
    MetricMargin,
    Origin,
    Recovery,
    SameCluster,
    SphericalMargin,
    Strategy,
    coslicing_dimension,
    datasets,
    recover,
)

N = 7
SUBSETS = [np.array(bits, dtype=bool) for bits in product([0, 1], repeat=N) if any(bits)]


def hull(X, inside, gamma=0.3):
    if inside.sum() <= X.shape[1]:  # a flat hull, on which no random point lies
        return True
    return all(gauge(y, X[inside]) > 1 + 2 * gamma for y in X[~inside])


def apart(X, inside, gamma=0.3, metric="euclidean"):
    gap = cdist(X[inside], X[~inside], metric).min(initial=np.inf)
    return gap > gamma * pdist(X[inside], metric).max(initial=0)


def spherical(X, inside, gamma):
    distances = np.linalg.norm(X - X[inside].mean(axis=0), axis=1)
    return distances[~inside].min(initial=np.inf) > (1 + gamma) * distances[inside].max()


def boxed(X, inside):
    held = (X[inside].min(axis=0) <= X) & (X[inside].max(axis=0) >= X)
    return (held.all(axis=1) == inside).all()


CONCEPTS = np.array(SUBSETS)[np.random.default_rng(0).random(len(SUBSETS)) < 0.25]
CASES = {  # an assumption, a dimension, and its definition for one cluster
    "hull": (HullMargin(0.3), 1, hull),
    "hull, plane": (HullMargin(0.3), 2, hull),
    "cheatrec": (HullMargin(0.3, method="cheatrec", sample_size=3), 1, hull),
    "metric": (MetricMargin(0.3), 2, apart),
    "mrec": (MetricMargin(0.3, method="mrec"), 2, apart),
    "cosine": (MetricMargin(0.3, "cosine"), 2, lambda X, c: apart(X, c, metric="cosine")),
    "spherical": (SphericalMargin(0.8), 2, lambda X, c: spherical(X, c, 0.8)),
    "spherical, slim": (SphericalMargin(0.3), 1, lambda X, c: spherical(X, c, 0.3)),
    "boxes": (Boxes(), 2, boxed),
    "concepts": (Concepts(CONCEPTS), 1, lambda X, c: (c == CONCEPTS).all(axis=1).any()),
}


def clusterings(clusters, labels):
    """Yield every way to finish `labels` with these clusters."""
    if labels.min() >= 0:
        yield labels
        return
    for cluster in clusters:
        if cluster[labels.argmin()] and (labels[cluster] < 0).all():
            yield from clusterings(clusters, np.where(cluster, labels.max() + 1, labels))


@pytest.mark.parametrize("case", CASES)
def test_every_implied_label_is_forced(case):
    assume, m, holds = CASES[case]
    implied = 0
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(N, m))
        possible = np.array(list(clusterings([c for c in SUBSETS if holds(X, c)], np.full(N, -1))))
        for truth in sorted(possible, key=max)[:4]:
            recovery = Recovery(X, assume=assume, max_error=None, seed=seed)
            while questions := recovery.ask():
                recovery.tell(questions, truth[questions.rows])
                result = recovery.result()
                asked = list(result.answers)
                same = possible[:, :, None] == possible[:, None, asked]
                same = same[
                    (same[:, asked] == (truth[asked, None] == truth[asked])).all(axis=(1, 2))
                ]
                for row in np.flatnonzero(result.origin == Origin.IMPLIED):
                    assert (same[:, row] == (result.labels[row] == truth[asked])).all()
                    assert str(result.explain(row)).startswith(f"Row {row} is {truth[row]}: it is")
                    implied += 1
                if case == "concepts":  # and every forced label is implied
                    forced = same.all(axis=0).any(axis=1)
                    assert (forced == (result.origin != Origin.UNKNOWN)).all()
    assert implied > 0


def exact(data, assume, **options):
    X, truth = data
    result = recover(X, truth.take, assume=assume, **{"max_error": None, "seed": 0} | options)
    assert (result.labels == truth).all()
    return result.usage.queries


SPHERES = datasets.spheres(3000, 3, margin=2, seed=0)
GENERATED = [
    (datasets.ellipsoids(3000, seed=0), HullMargin.ellipsoidal(1), 25),
    (datasets.ellipsoids(3000, seed=0), HullMargin(0.2, method="cheatrec"), 1000),
    (SPHERES, HullMargin.svm(1, pdist(SPHERES[0]).max()), 60),
    (SPHERES, MetricMargin.center_proximity(3), 20),
    (SPHERES, MetricMargin.perturbation_resilience(2), 20),
    (SPHERES, SphericalMargin(2), 15),
    (datasets.spheres(3000, 200, margin=0.3, seed=0), SphericalMargin(0.3), 1000),
    (datasets.curves(3000, 3, seed=0), MetricMargin(0.1), 20),
    (datasets.boxes(3000, seed=0), Boxes(), 100),
]


@pytest.mark.parametrize(("data", "assume", "most"), GENERATED, ids=lambda x: str(x)[:30])
def test_generated_data_is_recovered_exactly(data, assume, most):
    assert exact(data, assume) <= most


@pytest.mark.parametrize(("data", "assume", "most"), GENERATED, ids=lambda x: str(x)[:30])
def test_a_false_assumption_is_caught_or_does_no_harm(data, assume, most):
    X, truth = data
    with suppress(AssumptionViolated):
        exact((X, np.where(np.arange(3000) % 20, truth, (truth + 1) % 5)), assume, max_error=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_cheatrec_copes_with_samples_that_are_bare_simplices(seed):
    exact(datasets.spheres(200, 3, 20, seed=5), HullMargin(0.4, method="cheatrec"), seed=3 + seed)


def test_a_spherical_margin_costs_the_same_in_any_dimension():
    for margin in (0.3, 1):
        few, many = (
            exact(datasets.spheres(2000, m, 2, margin=margin, seed=0), SphericalMargin(margin))
            for m in (20, 500)
        )
        assert many < 1.5 * few


def test_a_spherical_margin_survives_lopsided_clusters_that_mislead_the_guess():
    for seed in range(10):
        rng = np.random.default_rng(seed)
        offsets = np.zeros((1500, 8))
        offsets[:, 0] = np.where(rng.random(1500) < 0.03 * seed, 5, rng.random(1500))
        offsets -= offsets.mean(axis=0)
        radius = np.abs(offsets).max()
        X = np.vstack([offsets, offsets[:500] * 1e-3 - np.eye(8)[0] * 1.32 * radius])
        exact((X, np.arange(2000) // 1500), SphericalMargin(0.3), seed=seed)


def test_centre_proximity_implies_its_margin():
    for seed in range(300):
        rng = np.random.default_rng(seed)
        X, alpha = rng.normal(size=(200, 1 + seed % 3)), rng.uniform(1.1, 4)
        distances = cdist(X, X[:2])
        kept = distances.max(axis=1) > alpha * distances.min(axis=1)
        inside = distances[kept].argmin(axis=1) == 0
        assert apart(X[kept], inside, MetricMargin.center_proximity(alpha).gamma)


def test_an_ellipsoidal_margin_converts_tightly():
    gamma = HullMargin.ellipsoidal(1).gamma
    assert gauge(np.sqrt([2.0]), np.array([[-1.0], [1.0]])) == pytest.approx(1 + 2 * gamma)


def half_planes(X):
    cuts = X @ X.T > 1 - 1e-9
    return Concepts(np.vstack([cuts, ~cuts, np.ones(len(X))]))


@pytest.mark.parametrize(
    ("shape", "assume"),
    [
        ("simplex", lambda X: MetricMargin(0.9)),
        ("cross", lambda X: Boxes()),
        ("circle", half_planes),
    ],
)
def test_a_lone_point_takes_half_the_points_to_find(shape, assume):
    sets = [datasets.lone_point(24, shape, seed=1000 + seed) for seed in range(40)]
    costs = [exact(data, assume(data[0]), seed=seed) for seed, data in enumerate(sets)]
    assert np.mean(costs) > 0.4 * 24


def test_coslicing_dimensions():
    X, _ = datasets.lone_point(6, "cross")
    X = np.vstack([X, np.random.default_rng(0).random((2, 3))])
    subsets = (np.array(bits, dtype=bool) for bits in product([0, 1], repeat=8) if any(bits))
    assert coslicing_dimension([inside for inside in subsets if boxed(X, inside)]) == 2 * 3
    assert coslicing_dimension(half_planes(datasets.lone_point(30, "circle")[0]).matrix) == 30


@pytest.mark.parametrize("seed", range(10))
def test_the_coslicing_dimension_is_that_of_its_definition(seed):
    matrix = np.random.default_rng(seed).random((4 + 6 * seed, 6)) < 0.5

    def cosliced(points):
        traces = set(map(tuple, matrix[:, points]))
        return all({tuple(one), tuple(~one)} <= traces for one in np.eye(len(points), dtype=bool))

    sets = (points for size in range(7) for points in combinations(range(6), size))
    assert coslicing_dimension(matrix) == max(len(s) for s in sets if cosliced(list(s)))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Concepts([[0, 2]]), "matrix of 0 and 1"),
        (lambda: Concepts([[1, 0]]), "no concept holds point 1"),
        (lambda: recover([1, 2, 3], pytest.fail, assume=Concepts([[1, 1]])), "3 points"),
        (lambda: HullMargin(1, method="mrec"), "'auto' or 'cheatrec'"),
        (lambda: MetricMargin.center_proximity(1), "more than 1"),
        (lambda: MetricMargin.center_proximity(2, "cosine"), "triangle"),
        (lambda: SphericalMargin(0), "positive"),
    ],
)
def test_bad_assumptions_are_named(build, message):
    with pytest.raises(InvalidInput, match=message):
        build()


def test_concepts_that_cannot_realise_the_answers_are_named():
    assume = Concepts([[1, 1, 0], [0, 1, 1], [1, 1, 1]])
    with pytest.raises(AssumptionViolated, match="no cluster for row"):
        recover(list("abc"), pytest.fail, assume=assume, known={0: "x", 2: "y"})


class SameSign(Assumption):
    def strategy(self, problem):
        return BySign(problem)


class BySign(Strategy):
    def infer(self, cluster):
        signs = np.sign(self.problem.points[:, 0])
        self.imply(np.flatnonzero(signs == signs[self.seeds[cluster][0]]), cluster)


def test_a_users_own_assumption_needs_only_its_rule():
    X = np.random.default_rng(0).normal(size=(500, 1))
    truth = (X[:, 0] > 0).astype(int)
    assert exact((X, truth), SameSign()) == 2
    same = SameCluster(lambda pairs: np.equal(*truth[pairs].T))
    assert recover(X, same, assume=SameSign(), max_error=None).usage.queries <= 3
