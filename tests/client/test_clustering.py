"""`Run.cluster_arms` against a real server."""

from contextlib import contextmanager

import pytest

from oraclust.audit import labels_digest
from oraclust.client import connect, connect_async
from oraclust.client._connection import Connection
from oraclust.errors import AssumptionViolated, BudgetExhausted, InvalidInput
from oraclust.recovery import datasets
from oraclust.server import serve_in_background
from tests.books import audited

_, TRUTH = datasets.arms(60, 6, 3, gap=2, seed=0)
ARMS = {"kind": "bandit", "arms": 60, "groups": 3, "dimension": 6, "gap": 2, "price": "0.01"}


def serving(folder, **settings):
    folder.mkdir(exist_ok=True)
    config = {"ledger": f"sqlite:///{folder}/db", "sources": {"s": ARMS | settings}}
    return serve_in_background(config)


@contextmanager
def connected(folder, **settings):
    with serving(folder, **settings) as server, connect(server.address) as client:
        yield client


def clustered(client, max_queries=10**6, **options):
    run = client.open_run("run", source="s", max_queries=max_queries)
    return run.cluster_arms(**{"k": 3, "sigma": 1, "seed": 0, **options})


@pytest.mark.parametrize("method", ["adaptive", "acb", "uniform"])
def test_a_finished_clustering_is_logged_and_returned_again_free(tmp_path, method):
    with connected(tmp_path) as client:
        first, again = (clustered(client, method=method, min_gap=2, min_group=20) for _ in "12")
        arms = client.arms("s")

    assert first.labels.tolist() == again.labels.tolist() == TRUTH.tolist()
    assert first.usage == again.usage
    assert first.usage.cost * 100 == first.usage.queries == first.pulls.sum()
    (finished,) = (e for e in audited(f"sqlite:///{tmp_path}/db") if e.outcome == "finished")
    assert finished.details["labels_digest"] == labels_digest(arms, TRUTH)
    assert finished.details["guarantee"]["confidence"] == 0.95


async def test_the_async_twin_clusters_some_of_the_arms(tmp_path):
    with serving(tmp_path) as server:
        async with connect_async(server.address) as client:
            run = await client.open_run("run", source="s", max_cost=100)
            ids = (await client.arms("s"))[:30]
            result = await run.cluster_arms(k=3, sigma=1, ids=ids, seed=0)
    assert result.labels.tolist() == TRUTH[:30].tolist()


def test_a_higher_limit_goes_on_from_where_the_budget_ended(tmp_path):
    with connected(tmp_path / "calm") as client:
        calm = clustered(client)
    with connected(tmp_path) as client:
        with pytest.raises(BudgetExhausted) as caught:
            clustered(client, max_queries=300)
        resumed = clustered(client)

    assert 100 < caught.value.partial.usage.queries <= 300
    assert (resumed.usage, resumed.centers.tolist()) == (calm.usage, calm.centers.tolist())


def test_a_crash_between_the_parts_of_a_round_changes_nothing(tmp_path, monkeypatch):
    wide = {"arms": 12, "dimension": 50_000, "gap": 200}  # 8 arms fill a batch
    options = {"method": "uniform", "min_gap": 200, "min_group": 4}
    with connected(tmp_path / "calm", **wide) as client:
        calm = clustered(client, **options)
    query = Connection.query

    async def crashing(connection, request):
        if request.request_id.endswith("001"):
            raise KeyboardInterrupt
        return await query(connection, request)

    with connected(tmp_path, **wide) as client:
        with monkeypatch.context() as patch:
            patch.setattr(Connection, "query", crashing)
            with pytest.raises(KeyboardInterrupt):
                clustered(client, **options)
        resumed = clustered(client, **options)

    assert (resumed.usage, resumed.centers.tolist()) == (calm.usage, calm.centers.tolist())


def test_a_refusal_stands_on_resuming_and_buys_nothing_more(tmp_path):
    spent = []
    with connected(tmp_path) as client:
        for _ in range(2):
            with pytest.raises(AssumptionViolated, match="more than k = 2") as caught:
                clustered(client, k=2)
            spent.append(caught.value.partial.usage)
    assert spent[0] == spent[1]


def test_bad_input_is_refused_before_anything_is_bought(tmp_path):
    with connected(tmp_path, price=0) as client:
        run = client.open_run("run", source="s")
        for attempt, message in [
            (lambda: run.cluster_arms(k=3, sigma=1), "give max_queries or min_gap"),
            (lambda: run.cluster_arms(k=61, sigma=1, min_gap=1), "only 60 arms"),
            (lambda: run.cluster_arms(k=1, sigma=1, min_gap=1, ids=["x"]), "unknown arm 'x'"),
            (lambda: run.cluster_arms(k=1, sigma=1, min_gap=1, ids=[1, 1]), "duplicate"),
            (run.recover, "use cluster_arms"),
        ]:
            with pytest.raises(InvalidInput, match=message):
                attempt()
        assert run.usage().queries == 0

        clustered(client)
        with pytest.raises(InvalidInput, match=r"sigma \(1.0 then, 2.0 now\)"):
            clustered(client, sigma=2)
