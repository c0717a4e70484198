"""The SDK against a real server with a file source."""

import inspect
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

from oraclust.audit import labels_digest
from oraclust.client import AsyncClient, AsyncRun, Client, Run, connect, connect_async
from oraclust.errors import (
    AssumptionViolated,
    BudgetExhausted,
    InvalidInput,
    NotFound,
    SourceFailed,
    Unavailable,
)
from oraclust.recovery import HullMargin, MetricMargin, datasets, recover
from oraclust.server import serve_in_background
from oraclust.server.sources import Answer, Failed
from tests.processes import free_address
from tests.vendor import Vendor

X, CLUSTERS = datasets.ellipsoids(12_000, seed=0)
ITEMS = pd.DataFrame(
    {"key": [f"{row:05}" for row in range(len(X))], "x": X[:, 0], "y": X[:, 1]}
).assign(kind=[f"k{cluster}" for cluster in CLUSTERS])
IDS, TRUTH = ITEMS.key.tolist(), ITEMS.kind.tolist()
MARGIN = HullMargin(0.2)
EXACT = {"assume": MARGIN, "max_error": None}


def serving(folder, items=ITEMS, **settings):
    items.to_csv(folder / "items.csv", index=False)
    source = {"kind": "file", "path": folder / "items.csv", "label_column": "kind"}
    sources = {"s": source | {"id_column": "key", "price": "0.02"}}
    return serve_in_background({"ledger": f"sqlite:///{folder}/db", "sources": sources}, **settings)


@contextmanager
def connected(folder, items=ITEMS):
    with serving(folder, items) as server, connect(server.address) as client:
        yield client


@pytest.fixture
def client(tmp_path):
    with connected(tmp_path) as client:
        yield client


def open_run(client, name="run", max_cost="500"):
    return client.open_run(name, source="s", max_cost=max_cost)


def test_questions_are_charged_once_and_then_cached(client):
    run = open_run(client)
    assert run.labels([IDS[0], IDS[1], IDS[0]]) == [TRUTH[0], TRUTH[1], TRUTH[0]]
    assert run.labels(IDS[:1]) == TRUTH[:1]
    assert run.same_cluster([IDS[:2], IDS[1::-1]]) == [TRUTH[0] == TRUTH[1]] * 2
    assert run.labels([]) == []

    usage = run.usage()
    assert (usage.queries, usage.cached, usage.cost) == (3, 1, Decimal("0.06"))
    assert (usage.queries_left, usage.cost_left) == (None, Decimal("499.94"))


def test_many_questions_are_chunked_and_their_entries_paged(client):
    run = open_run(client)
    with pytest.raises(InvalidInput, match="unknown id 'absent'"):
        run.labels([*IDS, "absent"])
    assert run.usage().queries == 0
    assert run.labels(IDS) == TRUTH
    assert client.verify().head.size == len(IDS) + 1
    assert [e.sequence for e in client.entries(last=1500)] == list(range(10_502, 12_002))


def test_threads_may_share_a_client(client):
    run = open_run(client)
    with ThreadPoolExecutor(8) as threads:
        assert [x for (x,) in threads.map(run.labels, zip(IDS[:300]))] == TRUTH[:300]


def test_a_recovery_asks_what_the_library_asks_and_is_entered_in_the_log(client):
    result = open_run(client).recover(assume=MARGIN, seed=3)
    local = recover(X, lambda rows: [TRUTH[row] for row in rows], assume=MARGIN, seed=3)

    assert result.labels.tolist() == TRUTH
    assert result.answers == local.answers
    assert result.usage.cost == Decimal("0.02") * local.usage.queries
    assert client.points("s").features == ["x", "y"]
    (last,) = client.entries(last=1)
    assert last.details["labels_digest"] == labels_digest(IDS, TRUTH)
    assert last.details["guarantee"]["max_error"] == 0.01


def test_a_finished_recovery_returns_its_result_and_leaves_the_log_alone(client):
    first = open_run(client).recover(assume=MARGIN)
    size = client.verify().head.size
    again = open_run(client).recover(X, ids=IDS, assume=MARGIN)

    assert (again.answers, again.usage, again.seed) == (first.answers, first.usage, first.seed)
    assert client.verify().head.size == size


def test_a_new_run_starts_from_the_cache_and_buys_only_its_check(client):
    first = open_run(client, "first").recover(**EXACT)
    second = open_run(client, "second", max_cost=0).recover(X[::-1], ids=IDS[::-1], **EXACT)
    checked = open_run(client, "checked").recover(assume=MARGIN)

    assert second.labels.tolist() == TRUTH[::-1]
    assert (second.usage.queries, second.usage.cached) == (0, first.usage.queries)
    assert (checked.usage.rounds, checked.usage.cached) == (1, first.usage.queries)


def test_raising_the_limit_goes_on_as_if_it_had_been_there(client):
    for cost, queries in [("0.15", 7), ("2", 100)]:
        with pytest.raises(BudgetExhausted) as caught:
            open_run(client, max_cost=cost).recover(assume=MARGIN, seed=0)
        assert len(caught.value.partial.answers) == caught.value.partial.usage.queries == queries
    result = open_run(client).recover(assume=MARGIN, seed=0)

    assert result.labels.tolist() == TRUTH
    assert (result.usage.queries, result.usage.cached) == (len(result.answers), 0)
    assert result.usage.queries < 320


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"X": X * 2}, "points"),
        ({"ids": IDS[::-1]}, "ids"),
        ({"assume": HullMargin(0.1)}, r"assume \(HullMargin\(gamma=0.2\) then"),
        ({"max_error": 0.05}, r"max_error \(None then, 0.05 now\)"),
        ({"seed": 2}, r"seed \(1 then, 2 now\)"),
        ({"known": {0: TRUTH[0]}}, "known"),
    ],
)
def test_other_inputs_under_an_old_name_are_refused(client, change, named):
    inputs = {"X": X, "ids": IDS, "seed": 1, **EXACT}
    queries = open_run(client).recover(**inputs).usage.queries
    with pytest.raises(InvalidInput, match=f"What differs: {named}"):
        open_run(client).recover(**inputs | change)
    assert client.usage("run").queries == queries


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"X": X}, "together with its ids"),
        ({"X": X, "ids": IDS[1:]}, "12,000 rows, but there are 11,999 ids"),
        ({"X": X[:3], "ids": [*IDS[:2], IDS[0]]}, "row 2 is a duplicate of row 0"),
        ({"X": X, "ids": [*IDS[1:], "absent"]}, "unknown id 'absent'"),
        ({"X": X[:2], "ids": [IDS[0], np.nan]}, "id in row 1 is nan"),
        ({"X": X[:2], "ids": "ab"}, "list of strings"),
        ({"X": [[np.nan]], "ids": IDS[:1]}, "row 0, column 0"),
    ],
)
def test_bad_input_neither_buys_nor_pins(client, inputs, message):
    with pytest.raises(InvalidInput, match=message):
        open_run(client).recover(**inputs, **EXACT)
    assert [entry.outcome for entry in client.entries()] == ["opened"]


def test_appending_voids_nothing_and_an_edit_voids_its_item(tmp_path):
    head = {"X": X[:6000], "ids": IDS[:6000], **EXACT}
    with connected(tmp_path, ITEMS[:6000]) as client:
        first = open_run(client).recover(**head)
    with connected(tmp_path) as client:
        assert open_run(client).recover(**head).usage == first.usage

    edited, (row, *others) = ITEMS.copy(), first.answers
    edited.loc[row, "kind"] = "changed"
    with connected(tmp_path, edited) as client:
        with pytest.raises(InvalidInput, match="the items in the source"):
            open_run(client).recover(**head)
        run = open_run(client, "after")
        assert run.labels([IDS[r] for r in [row, *others]])[0] == "changed"
        assert (run.usage().queries, run.usage().cached) == (1, len(others))


def test_a_false_margin_keeps_its_answers_for_the_next_run(client):
    with pytest.raises(AssumptionViolated) as caught:
        open_run(client).recover(assume=HullMargin(50))
    result = open_run(client, "humbler").recover(**EXACT)
    assert result.usage.cached == len(caught.value.partial.answers)


def test_a_failure_mid_round_keeps_the_rest_and_resumes(tmp_path):
    vendor = Vendor(tmp_path / "books", CLUSTERS.tolist())
    vendor.answer = lambda _, item: (
        Answer(int(CLUSTERS[int(item)])) if int(item) % 2 else Failed("no")
    )
    inputs = {"X": X, "ids": range(len(X)), "batch_size": 30, "seed": 0, **EXACT}
    config = {"ledger": f"sqlite:///{tmp_path}/db", "sources": {"s": vendor}}
    with serve_in_background(config) as server, connect(server.address) as client:
        with pytest.raises(SourceFailed) as caught:
            open_run(client).recover(**inputs)
        assert 0 < len(caught.value.partial.answers) == caught.value.partial.usage.queries < 30
        del vendor.answer
        assert open_run(client).recover(**inputs).labels.tolist() == CLUSTERS.tolist()

        vendor.version = "2"
        with pytest.raises(InvalidInput, match="now at version 2"):
            open_run(client).labels([0])


def test_names_and_limits_are_checked(client):
    with pytest.raises(NotFound, match=r"has \['s'\]"):
        client.open_run("run", source="t")
    with pytest.raises(InvalidInput, match="needs a limit"):
        client.open_run("run", source="s")
    with pytest.raises(InvalidInput, match="printable"):
        open_run(client, "a\nb")
    with pytest.raises(NotFound):
        list(client.entries(run="run"))


def test_an_absent_server_is_named():
    address = free_address()
    with connect(address, retry_for=0.1) as client, pytest.raises(Unavailable, match=address):
        client.runs()


async def test_both_clients_carry_on_after_a_restart(tmp_path):
    address = free_address()
    async with connect_async(address) as twin:
        with connect(address) as client:
            with serving(tmp_path, listen=address):
                run, other = open_run(client), await open_run(twin, "twin")
                assert run.labels(IDS[:1]) == await other.labels(IDS[:1])
            with serving(tmp_path, listen=address):
                assert run.labels(IDS[:2]) == await other.labels(IDS[:2]) == TRUTH[:2]
                assert (await other.recover(assume=MARGIN)).labels.tolist() == TRUTH
                assert [e async for e in twin.entries()] == list(client.entries())
                assert await twin.runs() == client.runs()


@pytest.mark.parametrize(("blocking", "awaiting"), [(Client, AsyncClient), (Run, AsyncRun)])
def test_the_twins_take_the_same_arguments(blocking, awaiting):
    def methods(kind):
        public = (name for name in vars(kind) if not name.startswith("_"))
        return {name: inspect.signature(getattr(kind, name)).parameters for name in public}

    assert methods(blocking) == methods(awaiting)


def test_importing_the_sdk_loads_nothing_of_the_server_or_the_command_line():
    program = "import sys, oraclust.client; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"sqlalchemy", "duckdb", "pydantic", "structlog", "typer", "rich"} & set(loaded)


def test_a_row_that_is_no_point_voids_no_other(tmp_path):
    with connected(tmp_path) as client:
        open_run(client).labels(IDS[:10])
    with connected(tmp_path, pd.concat([ITEMS, ITEMS[:1].assign(key="new", y=None)])) as client:
        (run := open_run(client, "later")).labels(IDS[:10])
        assert (run.usage().queries, run.usage().cached) == (0, 10)


def test_known_labels_in_another_type_than_the_sources_are_named(tmp_path):
    with (
        connected(tmp_path, ITEMS.assign(kind=CLUSTERS)) as client,
        pytest.raises(InvalidInput, match="the source says '"),
    ):
        open_run(client).recover(known={0: CLUSTERS[0]}, assume=MARGIN)


def test_the_default_mode_certifies_what_a_budget_allows_and_resumes_with_more(client):
    with pytest.raises(BudgetExhausted) as caught:
        open_run(client, max_cost="3").recover(seed=0)
    partial, (entry,) = caught.value.partial, client.entries(last=1)
    assert partial.usage.queries == 150
    assert 0.01 < partial.guarantee.max_error == entry.details["guarantee"]["max_error"] < 0.08

    result = open_run(client).recover(seed=0)
    assert (result.guarantee.max_error, result.usage.cached) == (0.01, 0)
    assert len(result.answers) == result.usage.queries < 480, "the check began anew"
    assert np.mean(result.labels != TRUTH) <= 0.01

    size = client.verify().head.size
    assert open_run(client).recover(seed=0).labels.tolist() == result.labels.tolist()
    assert client.verify().head.size == size


def test_next_months_rows_start_from_every_earlier_answer(tmp_path):
    with connected(tmp_path, ITEMS[:9000]) as client:
        first = open_run(client, "march").recover(seed=0)
    with connected(tmp_path) as client:
        second = open_run(client, "april").recover(seed=0)
    assert second.usage.cached == first.usage.queries
    assert second.usage.rounds < first.usage.rounds
    assert np.mean(second.labels != TRUTH) <= 0.01


def test_a_model_is_pinned_by_its_settings(client):
    first = open_run(client).recover(model=KNeighborsClassifier(1), max_error=0.1)
    again = open_run(client).recover(model=KNeighborsClassifier(1), max_error=0.1)
    assert again.answers == first.answers
    with pytest.raises(InvalidInput, match="model"):
        open_run(client).recover(model=KNeighborsClassifier(3), max_error=0.1)


def test_a_slow_source_is_asked_in_at_most_fifteen_rounds(tmp_path):
    digits, numbers = load_digits(return_X_y=True)
    vendor = Vendor(tmp_path / "books", numbers.tolist())
    vendor.slow = True
    config = {"ledger": f"sqlite:///{tmp_path}/db", "sources": {"s": vendor}}
    with serve_in_background(config) as server, connect(server.address) as client:
        result = open_run(client).recover(digits, ids=range(len(digits)), seed=0)
    assert result.usage.rounds <= 15
    assert len(vendor.billed()) == result.usage.queries


@pytest.mark.parametrize("assume", [MARGIN, None], ids=repr)
def test_a_source_of_pairs_serves_a_recovery_that_resumes_and_is_cached(tmp_path, assume):
    ITEMS.to_csv(path := tmp_path / "items.csv", index=False)
    source = {"kind": "file", "path": path, "label_column": "kind", "id_column": "key"}
    sources = {"s": source | {"pairs_only": True, "price": "1"}}
    config = {"ledger": f"sqlite:///{tmp_path}/db", "sources": sources}
    with serve_in_background(config) as server, connect(server.address) as client:
        with pytest.raises(InvalidInput, match="only same-cluster questions"):
            open_run(client).labels(IDS[:1])
        assert open_run(client, "self").same_cluster([IDS[:1] * 2]) == [True]
        with pytest.raises(BudgetExhausted):
            open_run(client, max_cost=9).recover(assume=assume, seed=0)
        first = open_run(client, max_cost=2000).recover(assume=assume, seed=0)
        assert open_run(client, max_cost=2000).recover(assume=assume).usage == first.usage
        second = open_run(client, "next", max_cost=0).recover(**EXACT)

    assert (first.usage.cached, second.usage.cached) == (0, first.usage.queries)
    assert len(set(zip(second.labels, TRUTH, strict=True))) == len(set(second.labels)) == 5


def test_points_may_be_any_objects(client):
    points = [{f"tag {label}", "shared"} for label in TRUTH[:200]]
    assume = MetricMargin(1, lambda a, b: len(a ^ b))
    for _ in range(2):
        result = open_run(client).recover(points, ids=IDS[:200], assume=assume, max_error=None)
        assert (result.labels.tolist(), result.usage.queries) == (TRUTH[:200], 5)
