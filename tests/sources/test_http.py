"""The `http` source, against vendors that misbehave."""

import random
import threading
import time
from contextlib import suppress
from decimal import Decimal
from email.utils import formatdate

import pytest

from oraclust.errors import InvalidInput, SourceFailed
from oraclust.server import check_sources, open_source
from tests.books import audited, outcomes
from tests.processes import free_address
from tests.web import (
    LABELS,
    CountingVendor,
    Response,
    buying,
    http_settings,
    ledger_in,
    opened,
    serving,
)

MANY = {str(n): LABELS[n % 3] for n in range(240)}


def charged(folder):
    entries = audited(ledger_in(folder))
    return {entries[e.supersedes - 1].details["key"] for e in entries if e.cost_micros}


def test_only_the_shown_columns_leave(tmp_path):
    with buying(tmp_path, vendor := CountingVendor()) as (_, run):
        assert run.labels(["a"]) == ["billing"]
    ((path, body),) = vendor.calls
    (question,) = body["questions"]
    assert (path, body["labels"]) == ("/questions", LABELS)
    assert question == {
        "key": question["key"],
        "kind": "label",
        "items": [{"text": "about billing"}],
    }


@pytest.mark.parametrize("seed", range(2))
def test_a_flaky_vendors_count_equals_the_ledgers(tmp_path, seed):
    vendor, rng, faults, late = CountingVendor(delay=0.05), random.Random(seed), set(), []

    def flaky(path, body, _):
        faults.add(fault := rng.randrange(16))
        match fault:
            case 0:
                return None  # before it arrives
            case 1:
                return Response(429, headers=[("Retry-After", "0.05")])
            case 2:  # it arrives after the server has given up on it
                late.append(threading.current_thread())
                time.sleep(0.6)
        replies = vendor(path, body)["replies"]
        repeated, partial = {"replies": replies * 2}, {"replies": replies[path == "/questions" :]}
        mishaps = {3: None, 4: Response(502), 5: Response(200, '{"repl'), 6: repeated, 7: partial}
        return mishaps.get(fault, {"replies": replies})

    with serving(flaky) as url:
        settings = http_settings(tmp_path, url, MANY, timeout=0.3, batch_size=4, max_concurrent=12)
        with opened(tmp_path, settings) as (_, run):
            labels = None
            while labels is None:
                with suppress(SourceFailed):
                    labels = run.labels(list(MANY))
            usage = run.usage()
        for thread in late:
            thread.join()

    assert faults >= set(range(8))
    assert labels == list(MANY.values())
    assert vendor.billed() == charged(tmp_path)
    assert (usage.queries, usage.cost, usage.held_queries) == (240, Decimal(24), 0)


def test_a_question_that_arrives_after_it_was_voided_is_barred(tmp_path):
    vendor, stuck = CountingVendor(), []

    def respond(path, body, _):
        return stuck.append(body) if path == "/questions" else vendor(path, body)

    with buying(tmp_path, respond) as (_, run):
        with pytest.raises(SourceFailed, match="Nothing was charged"):
            run.labels(["a"])
    vendor("/questions", stuck[0])
    assert vendor.billed() == charged(tmp_path) == set()


@pytest.mark.parametrize(("status", "as_date"), [(429, False), (429, True), (503, False)])
def test_retry_after_is_honoured(tmp_path, status, as_date):
    vendor, times = CountingVendor(), []

    def respond(path, body, _):
        times.append(time.time())
        wait = formatdate(time.time() + 2, usegmt=True) if as_date else "1"
        return vendor(path, body) if times[1:] else Response(status, "", [("Retry-After", wait)])

    with buying(tmp_path, respond) as (_, run):
        assert run.labels(["a"]) == ["billing"]
    assert len(times) == 2
    assert times[1] - times[0] >= 0.99


@pytest.mark.parametrize(
    ("replies", "outcome", "message"),
    [
        ([{"status": "failed", "reason": "too blurred"}], "voided", "too blurred"),
        ([{"status": "answered", "answer": "spam"}], "lost", "must be one of"),
        ([{"status": "answered", "answer": ["other"]}], "lost", "unusable"),
        ([{"status": "answered"}], "lost", "no answer"),
        ([{"status": "answered", "answer": x} for x in LABELS], "lost", "two different"),
    ],
)
def test_one_bad_reply_costs_no_other_and_is_not_cached(tmp_path, replies, outcome, message):
    vendor = CountingVendor()

    def respond(path, body, _):
        first, *rest = vendor(path, body)["replies"]
        bad = [reply | {"key": first["key"]} for reply in replies]
        return {"replies": [*bad, 7, {"key": []}, *rest] if rest else [first]}

    with buying(tmp_path, respond) as (_, run):
        with pytest.raises(SourceFailed, match=message):
            run.labels(["a", "b"])
        assert run.labels(["a", "b"]) == ["billing", "outage"]
    settled = [x for x in outcomes(ledger_in(tmp_path)) if x != "sent"]
    assert sorted(settled) == sorted([outcome, "bought", "cached", "bought"])


def test_a_vendor_that_is_down_costs_nothing(tmp_path):
    settings = http_settings(tmp_path, f"http://{free_address()}/v1?key=s3cret")
    with opened(tmp_path, settings) as (_, run):
        with pytest.raises(SourceFailed, match=r"cannot connect .* Nothing was charged") as caught:
            run.labels(["a"])
        assert run.usage().held_queries == 0
    assert "s3cret" not in f"{caught.value} {check_sources({'sources': {'s': settings}})}"


@pytest.mark.parametrize("status", [200, 400, 401])
def test_no_secret_is_repeated_even_if_the_vendor_echoes_it(tmp_path, status, capfd):
    def respond(path, body, headers):
        heard.append(echo := f"{headers['Authorization']} {headers['X-Key'][4:]} {path}")
        reply = {"key": body["questions"][0]["key"], "status": "failed", "reason": echo}
        return Response(status, {"replies": [reply]})

    heard, secrets = [], {"token": "s3cret-1", "headers": {"X-Key": "Key s3cret-2"}}
    with serving(respond) as url:
        settings = http_settings(tmp_path, f"{url}/s3cret-4?key=s3cret%2B3", **secrets)
        with opened(tmp_path, settings) as (_, run), pytest.raises(SourceFailed) as caught:
            run.labels(["a"])
    assert heard == ["Bearer s3cret-1 s3cret-2 /s3cret-4/questions?key=s3cret%2B3"]
    assert "s3cret" not in f"{caught.value} {audited(ledger_in(tmp_path))} {capfd.readouterr()}"


def test_editing_what_is_shown_voids_that_item_alone(tmp_path):
    with serving(vendor := CountingVendor()) as url:
        for labels in [{"a": "other", "b": "other"}, {"z": "other", "a": "other", "b": "outage"}]:
            with opened(tmp_path, http_settings(tmp_path, url, labels)) as (_, run):
                assert run.labels(["a", "b"]) == [labels["a"], labels["b"]]
    assert len(vendor.billed()) == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"price": None}, "price: Field required"),
        ({"show": ["txet"]}, "no column 'txet'"),
        ({"features": ["id"]}, "no feature"),
        ({"labels": ["a", "a"]}, "each once"),
        ({"url": "vendor.example"}, "must be like"),
        ({"url": "https://me:s3cret@vendor.example"}, "must not hold a password"),
        ({"token": "s3cret\nX: y"}, "a header cannot carry"),
        ({"cache_for": "a week"}, "a duration is"),
    ],
)
def test_bad_settings_are_refused(tmp_path, change, message):
    settings = http_settings(tmp_path, "http://127.0.0.1:1") | change
    with pytest.raises(InvalidInput, match=message) as caught:
        open_source({key: value for key, value in settings.items() if value is not None})
    assert "s3cret" not in str(caught.value)
