"""The `bandit` source's samples, and its settings."""

import numpy as np
import pytest

from oraclust.client import connect
from oraclust.errors import InvalidInput, SourceFailed
from oraclust.recovery import datasets
from oraclust.server import serve_in_background

N = 4000
MEAN = [0.2, 0.9]
GENERATED = {"arms": 6, "groups": 2, "dimension": 2, "gap": 1}


@pytest.fixture
def opened(tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    np.save("means.npy", np.tile(MEAN, (N, 1)))

    def open_client(**settings):
        server = serve_in_background({"sources": {"s": {"kind": "bandit", **settings}}})
        client = connect(server.__enter__().address)
        request.addfinalizer(lambda: (client.close(), server.__exit__(None, None, None)))
        return client

    return open_client


@pytest.mark.parametrize("count", [1, 10**9])
@pytest.mark.parametrize(
    ("settings", "covariance"),
    [
        ({"sigma": 2}, np.eye(2) * 4),
        ({"noise": "bounded", "sigma": 3}, np.eye(2) * 3),
        ({"noise": "bernoulli"}, np.diag([0.16, 0.09])),
        ({"covariance": "c.npy"}, np.array([[2, -1], [-1, 1]])),
    ],
)
def test_a_blocks_mean_has_the_stated_noise(opened, settings, covariance, count):
    np.save("c.npy", covariance)
    run = opened(means="means.npy", **settings).open_run("run", source="s")
    errors = (run.pull(range(N), [count] * N) - MEAN) * count**0.5

    assert errors.mean(axis=0) == pytest.approx([0, 0], abs=0.06 * covariance.max() ** 0.5)
    assert np.cov(errors.T) == pytest.approx(covariance, abs=0.08 * covariance.max())
    if settings.get("noise") == "bounded" and count == 1:
        assert 2.99 < np.abs(errors).max() <= 3


def test_each_arm_may_have_its_own_covariance(opened):
    np.save("c.npy", np.array([np.diag([1, 0]), np.diag([0, 1])] * (N // 2)))
    run = opened(means="means.npy", covariance="c.npy").open_run("run", source="s")
    assert (run.pull([0, 1], [1, 1]) == MEAN).tolist() == [[False, True], [True, False]]


def test_generated_arms_are_those_of_datasets(opened):
    run = opened(**GENERATED, sizes=[1, 5], seed=3, sigma=0).open_run("run", source="s")
    means, _ = datasets.arms(6, 2, 2, sizes=[1, 5], seed=3)
    assert run.pull(range(6), [1] * 6).tolist() == means.tolist()


@pytest.mark.parametrize("shuffle", [True, False])
def test_a_log_gives_each_row_once_in_a_run_and_says_when_it_runs_out(opened, tmp_path, shuffle):
    rows = [f"{arm};Monday;{n}\n" for n in range(20) for arm in ("007", "b")]
    (tmp_path / "log.csv").write_text("".join(["Machine;day;heat\n", *rows]))
    client = opened(observations="log.csv", id_column="machine", features=["heat"], shuffle=shuffle)
    run = client.open_run("run", source="s")

    drawn = [run.pull(["007"], [1]).item() for _ in range(18)]
    with pytest.raises(SourceFailed, match=r"'007' has run out: the log has 20 .* used 18"):
        run.pull(["007"], [3])

    assert client.arms("s") == ["007", "b"]
    assert len(set(drawn)) == 18
    assert (drawn != sorted(drawn)) == shuffle
    assert sum(drawn) + 2 * run.pull(["007"], [2]).item() == sum(range(20))
    assert run.usage().queries == 20
    assert client.open_run("other", source="s").pull(["007"], [20]).item() == 9.5


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "exactly one of"),
        (GENERATED | {"means": "means.npy"}, "exactly one of"),
        ({"arms": 5, "groups": 2}, "arms needs dimension and gap too"),
        (GENERATED | {"groups": 7}, "6 arms cannot make 7 groups"),
        (GENERATED | {"sizes": [1, 1]}, "cannot make"),
        (GENERATED | {"gap": 0}, "gap must"),
        (GENERATED | {"sigma": -1}, "sigma"),
        (GENERATED | {"arms": 10**9}, "arms times dimension"),
        (GENERATED | {"gap": 5, "noise": "bernoulli"}, "means from 0 to 1"),
        (GENERATED | {"covariance": "means.npy"}, r"in the shape \(2, 2\) or \(6, 2, 2\)"),
        (GENERATED | {"covariance": "lopsided.npy"}, "symmetric"),
        (GENERATED | {"covariance": "negative.npy"}, "positive semidefinite"),
        (GENERATED | {"covariance": "none.npy"}, "cannot be read"),
        ({"observations": "means.npy"}, "needs id_column"),
        ({"means": "numbered.csv"}, "'pump' .* counts upwards"),
        ({"means": "bare.csv"}, "starts with numbers"),
        ({"observations": "means.npy", "id_column": "0", "sigma": 1}, "sigma does not go with"),
    ],
)
def test_bad_settings_are_refused(opened, tmp_path, settings, message):
    (tmp_path / "numbered.csv").write_text(
        "empty,pump,heat\n" + "".join(f",{2 * n},0.5\n" for n in range(9))
    )
    (tmp_path / "bare.csv").write_text("0.5,1\n0.25,2\n")
    np.save("lopsided.npy", [[1, 0.5], [0, 1]])
    np.save("negative.npy", [[1, 2], [2, 1]])
    with pytest.raises(InvalidInput, match=message):
        opened(**settings)
