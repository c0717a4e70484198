"""The promises, through a real server, against a source that bills, stalls and fails."""

import asyncio
import time
from contextlib import contextmanager, suppress
from decimal import Decimal

import numpy as np
import pytest

from oraclust.client import connect, connect_async
from oraclust.errors import BudgetExhausted, InvalidInput, SourceFailed, Unavailable
from oraclust.server import serve_in_background
from oraclust.server.sources import Answer, Failed, Pending
from tests.books import audited, database, outcomes
from tests.vendor import Vendor


@pytest.fixture
def vendor(tmp_path):
    return Vendor(tmp_path / "books.jsonl", list(range(1000)))


@pytest.fixture
def url(tmp_path):
    return f"sqlite:///{tmp_path}/ledger.db"


def serving(vendor, url):
    return serve_in_background({"ledger": url, "sources": {"vendor": vendor}})


@contextmanager
def a_run(vendor, url, **options):
    with serving(vendor, url) as server, connect(server.address, **options) as client:
        yield client.open_run("run", source="vendor", max_cost=100)


def eventually(attempt):
    while True:
        with suppress(SourceFailed):
            return attempt()
        time.sleep(0.05)


async def test_concurrent_askers_on_two_runs_share_each_purchase(vendor, ledger_url):
    vendor.delay = 0.05
    with serving(vendor, ledger_url) as server:
        async with connect_async(server.address) as client:
            runs = [await client.open_run(name, source="vendor", max_cost=9) for name in "ab"]
            asked = [range(n, n + 5) for n in range(40)]
            labels = await asyncio.gather(*(runs[ids[0] % 2].labels(ids) for ids in asked))

    assert labels == [list(ids) for ids in asked]
    assert sorted(int(item) for _, item in vendor.billed()) == list(range(44))
    assert outcomes(ledger_url).count("bought") == 44


async def test_two_hundred_streams_do_not_pass_a_budget(vendor, ledger_url):
    vendor.delay = 0.02
    with serving(vendor, ledger_url) as server:
        async with connect_async(server.address) as client:
            run = await client.open_run("run", source="vendor", max_cost="7.35")
            askers = (run.labels([item]) for item in range(200))
            replies = await asyncio.gather(*askers, return_exceptions=True)
            usage = await run.usage()

    assert sum(isinstance(reply, BudgetExhausted) for reply in replies) == 127
    assert (usage.queries, usage.cost_left, len(vendor.billed())) == (73, Decimal("0.05"), 73)
    audited(ledger_url)


async def test_a_purchase_outlives_its_asker_and_the_shutdown_waits_for_it(vendor, url):
    vendor.delay = 0.3
    with serving(vendor, url) as server:
        async with connect_async(server.address) as client:
            run = await client.open_run("run", source="vendor", max_cost=1)
            asking = asyncio.create_task(run.labels(["1"]))
            while not (await run.usage()).held_queries:
                assert not asking.done()
            asking.cancel()
    assert outcomes(url) == ["sent", "bought"]


def test_a_reply_that_is_dropped_is_looked_up(vendor, url):
    async def ask(questions):
        await Vendor.ask(vendor, questions)
        raise TimeoutError

    vendor.ask = ask
    with a_run(vendor, url) as run:
        assert run.labels(["1", "2"]) == [1, 2]
    assert len(vendor.billed()) == 2
    assert audited(url)[-1].details["reference"].startswith("job-")


def test_a_question_that_never_arrives_is_resent_under_its_key_and_then_voided(vendor, url):
    keys = []

    async def ask(questions):
        keys.extend(questions)
        raise ConnectionError("https://user:secret@vendor")

    vendor.ask = ask
    with a_run(vendor, url) as run, pytest.raises(SourceFailed, match="ConnectionError") as caught:
        run.labels(["1"])

    assert keys == keys[:1] * 4
    assert outcomes(url) == ["sent", "voided"]
    assert "secret" not in f"{caught.value} {audited(url)}"


def test_where_a_paid_source_cannot_tell_the_attempt_is_charged_as_lost(vendor, url):
    async def ask(questions):
        raise TimeoutError

    vendor.traceable, vendor.ask = False, ask
    with a_run(vendor, url) as run:
        with pytest.raises(SourceFailed, match="lost"):
            run.labels(["1"])
        del vendor.ask
        assert run.labels(["1"]) == [1]
        assert run.usage().cost == Decimal("0.20")
    assert outcomes(url) == ["sent", "lost", "sent", "bought"]


def test_the_budget_stays_held_while_the_source_is_down(vendor, url):
    async def ask(questions):
        await Vendor.ask(vendor, questions)
        raise TimeoutError

    async def look_up(keys):
        raise ConnectionError

    vendor.ask, vendor.look_up = ask, look_up
    with a_run(vendor, url) as run:
        with pytest.raises(SourceFailed, match="stays held"):
            run.labels(["1"])
        assert run.usage().held_cost == Decimal("0.10")
        del vendor.look_up
        assert eventually(lambda: run.labels(["1"])) == [1]
    assert len(vendor.billed()) == 1


def test_a_pending_question_is_waited_for(vendor, url):
    async def ask(questions):
        return dict.fromkeys(await Vendor.ask(vendor, questions), Pending())

    vendor.ask = ask
    with a_run(vendor, url) as run:
        assert run.labels(["1"]) == [1]
    assert outcomes(url) == ["sent", "bought"]


@pytest.mark.parametrize(
    ("report", "outcome"),
    [
        (Failed("no"), "voided"),
        *((Answer(bad), "lost") for bad in (0.5, 2**64, "x" * 513, "\ud800")),
    ],
)
def test_one_bad_answer_does_not_lose_the_rest_of_its_batch(vendor, url, report, outcome):
    vendor.answer = lambda key, item: report if item == "2" else Answer(item)
    with a_run(vendor, url) as run:
        with pytest.raises(SourceFailed):
            run.labels(["1", "2", "3"])
        assert run.labels(["1", "3"]) == ["1", "3"]
    assert sorted(outcomes(url)[3:]) == sorted(["bought", "cached"] * 2 + [outcome])


def test_an_answer_that_the_ledger_cannot_take_is_withheld_and_posted_later(vendor, url):
    vendor.traceable = False
    with a_run(vendor, url, retry_for=0) as run:
        with database(url) as connection:
            connection.exec_driver_sql(
                "CREATE TRIGGER full BEFORE INSERT ON cache BEGIN SELECT RAISE(FAIL, 'full'); END"
            )
        with pytest.raises(Unavailable, match="full"):
            run.labels(["1"])
        with database(url) as connection:
            connection.exec_driver_sql("DROP TRIGGER full")
        assert run.labels(["1"]) == [1]
    assert outcomes(url) == ["sent", "bought", "cached"]


def test_reports_in_loose_types_are_kept(vendor, url):
    reports = {"0": Answer(np.int64(4), reference=np.int64(7)), "1": Failed(ValueError("no"))}
    vendor.answer = lambda key, item: reports[item]
    with a_run(vendor, url) as run:
        with pytest.raises(SourceFailed, match="no"):
            run.labels([0, 1])
        assert run.labels([0]) == [4]
        assert (run.usage().queries, run.usage().held_queries) == (1, 0)


def test_a_source_must_be_async():
    with pytest.raises(InvalidInput, match="async def"):
        type("Blocking", (Vendor,), {"ask": lambda self, questions: {}})
