"""Slow sources: limits, questions that stay pending, and cancelling them."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import grpc
import pytest

from oraclust.errors import InvalidInput, SourceFailed, Unavailable
from oraclust.v1 import oracle_pb2, oracle_pb2_grpc
from tests.books import outcomes
from tests.processes import free_address
from tests.web import (
    CountingVendor,
    Response,
    buying,
    configure,
    http_settings,
    ledger_in,
    opened,
    serving,
)

DAYS = 3 * 86_400
MANY = dict.fromkeys(map(str, range(12)), "other")


@pytest.fixture
def meanwhile():
    pool = ThreadPoolExecutor()
    yield pool.submit
    pool.shutdown(wait=False)


def until(condition):
    while not condition():
        time.sleep(0.01)


def test_rate_and_concurrency_are_limited_across_runs(tmp_path, meanwhile):
    vendor, spans = CountingVendor(), []

    def respond(path, body, _):
        start = time.monotonic()
        time.sleep(0.25 * (len(spans) < 4))
        spans.append((start, time.monotonic()))
        return vendor(path, body)

    limits = {"max_per_minute": 600, "max_concurrent": 2, "batch_size": 1}
    with (
        serving(respond) as url,
        opened(tmp_path, http_settings(tmp_path, url, MANY, **limits)) as (client, run),
    ):
        other = meanwhile(client.open_run("other", source="s", max_cost=9).labels, range(6))
        assert run.labels(range(6, 12)) == other.result()
    assert max(sum(a <= start < b for a, b in spans) for start, _ in spans) == 2
    assert max(spans)[0] - min(spans)[0] >= 1


def test_questions_stay_pending_while_both_sides_restart(oraclust, tmp_path):
    with serving(vendor := CountingVendor(DAYS)) as url:
        configure(tmp_path, http_settings(tmp_path, url, features=["x"]), address := free_address())
        command = f"recover --server {address} --source s --run r --max-cost 1 --json".split()
        processes = oraclust.serve()[0], oraclust.start(*command, "--batch-size", 4)
        until(lambda: any(path == "/lookup" for path, _ in vendor.calls))
        for process in processes:
            process.kill()
            process.wait()

        assert "4 (0.40 USD, since 20" in oraclust.run("budget")[0]
        oraclust.serve()
        client = oraclust.start(*command, "--batch-size", 4)
        vendor.finish()
        assert json.loads(client.communicate()[0])["queries"] == len(vendor.billed()) == 4


def test_the_stream_reports_what_is_pending(tmp_path, meanwhile):
    with serving(vendor := CountingVendor()) as url:
        address = free_address()
        with opened(tmp_path, http_settings(tmp_path, url), listen=address) as (_, run):
            run.labels(["a"])
            vendor.delay, questions = DAYS, [{"label_of": "a"}, {"label_of": "b"}]
            request = oracle_pb2.QueryRequest(request_id="1", run="run", questions=questions)
            with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
                kinds = []
                for response in oracle_pb2_grpc.OracleServiceStub(channel).Query(iter([request])):
                    kinds.append([reply.WhichOneof("kind") for reply in response.replies])
                    vendor.finish()
    assert kinds == [["text", "pending"], ["text", "text"]]


def test_cancelling_frees_the_budget_and_the_waiter_does_not_buy_again(tmp_path, meanwhile):
    with serving(vendor := CountingVendor(DAYS)) as url:
        settings = http_settings(tmp_path, url, max_per_minute=1, poll_every="1h")
        with opened(tmp_path, settings) as (client, run):
            waiter = meanwhile(run.labels, ["a", "b", "c"])
            until(vendor.billed)
            with pytest.raises(InvalidInput, match="cancel it first"):
                client.correct("s", "a", "other")
            assert client.cancel("run") == (3, 0, 0)
            with pytest.raises(SourceFailed, match="cancelled"):
                waiter.result()
    assert vendor.billed() == set()
    assert outcomes(ledger_in(tmp_path)) == ["sent"] * 3 + ["voided"] * 3


def test_an_answer_that_came_first_is_kept_when_cancelling(tmp_path, meanwhile):
    with serving(vendor := CountingVendor(DAYS)) as url:
        with opened(tmp_path, http_settings(tmp_path, url, poll_every="1h")) as (client, run):
            waiter = meanwhile(run.labels, ["a"])
            until(vendor.billed)
            vendor.finish()
            assert client.cancel("run") == (0, 1, 0)
            assert waiter.result() == ["billing"]


def test_what_cannot_be_withdrawn_stays_pending_until_it_is_abandoned(tmp_path, meanwhile):
    vendor = CountingVendor(DAYS)
    with (
        serving(
            lambda path, body, _: Response(404) if path == "/cancel" else vendor(path, body)
        ) as url,
        opened(tmp_path, http_settings(tmp_path, url)) as (client, run),
    ):
        waiter = meanwhile(run.labels, ["a"])
        until(vendor.billed)
        assert client.cancel("run") == (0, 0, 1)
        assert client.cancel("run", abandon=True) == (0, 1, 0)
        with pytest.raises(SourceFailed, match="abandoned"):
            waiter.result()
        assert run.usage().cost == Decimal("0.10")


def test_an_outage_is_shown_and_waited_out_while_a_question_is_pending(tmp_path, meanwhile):
    vendor, down = CountingVendor(), True

    def respond(path, body, _):
        replies = vendor(path, body)["replies"]
        if path == "/questions":
            return {"replies": [reply | {"status": "pending"} for reply in replies]}
        return Response(500) if down else {"replies": replies}

    with buying(tmp_path, respond) as (_, run):
        waiter = meanwhile(run.labels, ["a"])
        until(lambda: "replied 500" in run.usage().trouble)
        down = False
        assert waiter.result() == ["billing"]


def test_a_pending_question_that_fails_is_not_bought_again_unasked(tmp_path):
    def respond(path, body, _):
        keys = body.get("keys") or [question["key"] for question in body["questions"]]
        status = "pending" if path == "/questions" else "answered"
        return {"replies": [{"key": key, "status": status, "answer": "spam"} for key in keys]}

    with buying(tmp_path, respond) as (_, run):
        with pytest.raises(SourceFailed, match="spam"):
            run.labels(["a"])
    assert outcomes(ledger_in(tmp_path)) == ["sent", "lost"]


def test_stopping_during_a_rate_limit_releases_what_was_never_sent(tmp_path, meanwhile):
    def respond(*_):
        return Response(429, "", [("Retry-After", "86400")])

    with buying(tmp_path, respond) as (_, run):
        waiter = meanwhile(run.labels, ["a"])
        until(lambda: "fewer calls" in run.usage().trouble)
    assert isinstance(waiter.exception(), Unavailable | ValueError)
    assert outcomes(ledger_in(tmp_path)) == ["sent", "voided"]


def test_a_pending_question_survives_a_restart_against_the_wrong_vendor(tmp_path, meanwhile):
    with buying(tmp_path, vendor := CountingVendor(DAYS)) as (_, run):
        meanwhile(run.labels, ["a"])
        until(lambda: len(vendor.calls) > 1)
    with buying(tmp_path, CountingVendor()) as (_, run):
        with pytest.raises(SourceFailed, match="does not know it"):
            run.labels(["a"])
    vendor.finish()
    with buying(tmp_path, vendor) as (_, run):
        until(lambda: run.usage().queries)
    assert outcomes(ledger_in(tmp_path)) == ["sent", "bought"]


def test_a_run_that_awaits_anothers_purchase_shares_it_unless_it_is_cancelled(tmp_path, meanwhile):
    with buying(tmp_path, vendor := CountingVendor(DAYS), cache_for=0) as (client, run):
        meanwhile(run.labels, ["a"])
        until(vendor.billed)
        kept, dropped = (
            meanwhile(client.open_run(n, source="s", max_cost=1).labels, ["a"]) for n in "xy"
        )
        while not dropped.done():
            client.cancel("y")
            time.sleep(0.2)
        vendor.finish()
        assert kept.result() == ["billing"]
    assert isinstance(dropped.exception(), SourceFailed)
    assert len(vendor.billed()) == 1
