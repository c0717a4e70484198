"""`oraclust cluster-arms`, as a process."""

import csv
import json
import time

import pytest

from oraclust.recovery import datasets
from tests.books import audited
from tests.processes import free_address

_, TRUTH = datasets.arms(300, 10, 4, gap=1, seed=0)
COMMAND = ["cluster-arms", "--source", "arms", "--sigma", "1", "--seed", "0", "-o", "groups.csv"]
PLENTY = "--max-queries", 10**6


@pytest.fixture
def address(tmp_path):
    (tmp_path / "oraclust.toml").write_text(f"""
        listen = "{(address := free_address())}"
        [sources.arms]
        kind = "bandit"
        arms = 300
        groups = 4
        dimension = 10
        gap = 1
        price = "0.01"
    """)
    return address


def written(folder):
    with (folder / "groups.csv").open() as file:
        return list(csv.DictReader(file))


def test_an_estimate_a_short_budget_and_a_higher_one(oraclust, tmp_path, address):
    estimate = json.loads(oraclust.run(*COMMAND, "--k", 4, "--estimate", 1, "--json")[0])
    assert audited(f"sqlite:///{tmp_path}/oraclust.db") == []

    out, err = oraclust.run(*COMMAND, "--k", 4, "--max-queries", 3000, status=3)
    assert "Nothing is guaranteed" in out
    assert "Raise the limit" in err
    assert "implied" not in {row["origin"] for row in written(tmp_path)}

    out, _ = oraclust.run(*COMMAND, "--k", 4, *PLENTY)
    assert "Sorted 300 arms into 4 groups: 75, 75, 75, 75." in out
    assert [int(row["label"]) for row in written(tmp_path)] == TRUTH.tolist()
    (run,) = json.loads(oraclust.run("budget", "--json")[0])["runs"]
    assert estimate["queries"] == pytest.approx(run["queries"], rel=0.2)
    assert ", pull" in oraclust.run("audit", "list", "--last", 3)[0]


def test_a_k_that_is_too_small_writes_nothing(oraclust, tmp_path, address):
    out, err = oraclust.run(*COMMAND, "--k", 3, *PLENTY, "--json", status=4)
    assert "more than k = 3 groups" in err
    assert len({TRUTH[int(arm)] for arm in json.loads(out)["witness"]}) == 4
    assert not (tmp_path / "groups.csv").exists()


def test_a_clustering_survives_sigkill_with_no_pull_bought_twice(oraclust, tmp_path, address):
    command = [*COMMAND, "--k", 4, *PLENTY, "--json"]
    calm = json.loads(oraclust.run(*command, "--ledger", "calm.db")[0])
    log = tmp_path / "server.log"

    server, client = oraclust.serve()[0], oraclust.start(*command, "--server", address)
    for victims in ["server", "client", "server client"]:
        served = log.read_text().count('"Batch"')
        while log.read_text().count('"Batch"') < served + 12 * len(victims.split()):
            time.sleep(0.002)
        assert client.poll() is None
        if "client" in victims:
            client.kill()
        if "server" in victims:
            server.kill()
            server.wait()
            server = oraclust.serve()[0]
        if "client" in victims:
            client = oraclust.start(*command, "--server", address)

    assert json.loads(client.communicate()[0]) == calm
    assert [int(row["label"]) for row in written(tmp_path)] == TRUTH.tolist()
    server.terminate()
    server.wait()
    bought = [e for e in audited(f"sqlite:///{tmp_path}/oraclust.db") if e.outcome == "bought"]
    assert sum(entry.quantity for entry in bought) == calm["queries"]


def test_a_log_that_runs_out_still_reports_what_was_spent(oraclust, tmp_path):
    rows = "".join(f"{arm},{n % 2}\n" for n in range(3) for arm in "abcdef")
    (tmp_path / "log.csv").write_text("arm,heat\n" + rows)
    (tmp_path / "oraclust.toml").write_text(
        '[sources.arms]\nkind = "bandit"\nobservations = "log.csv"\nid_column = "arm"'
    )

    out, err = oraclust.run(*COMMAND, "--k", 2, *PLENTY, "--json", status=1)

    assert "has run out" in err
    assert json.loads(out)["queries"] > 0
    assert not (tmp_path / "groups.csv").exists()
