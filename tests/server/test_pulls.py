"""Pulls in the ledger: budgeted, audited, replayed, and never served twice as fresh."""

import asyncio
from contextlib import contextmanager
from decimal import Decimal

import grpc
import numpy as np
import pytest

from oraclust import wire
from oraclust.client import connect, connect_async
from oraclust.errors import BudgetExhausted, InvalidInput, SourceFailed
from oraclust.server import serve_in_background
from oraclust.server.sources import Answer, Source
from oraclust.v1 import oracle_pb2 as pb
from oraclust.v1.oracle_pb2_grpc import OracleServiceStub
from tests.books import audited, outcomes


class Meter(Source):
    """Each block's answer says which samples it was."""

    version, price, dimension = "1", "0.01", 2

    def __init__(self, instant=False):
        self.instant, self.asked = instant, []

    async def ask(self, questions):
        self.asked += questions.values()
        await asyncio.sleep(0.01)
        return {key: Answer([block.first, block.count]) for key, block in questions.items()}


@pytest.fixture(params=[False, True], ids=["reserved", "instant"])
def meter(request):
    return Meter(request.param)


@pytest.fixture
def url(tmp_path):
    return f"sqlite:///{tmp_path}/ledger.db"


@contextmanager
def a_run(meter, url, **limits):
    config = {"ledger": url, "sources": {"meter": meter}}
    with serve_in_background(config) as server, connect(server.address) as client:
        run = client.open_run("run", source="meter", **(limits or {"max_cost": 10**6}))
        yield run, server.address


def sent(address, *questions_of_each_copy):
    """Send batches at once, all under one request id, and return the responses."""
    requests = [pb.QueryRequest(request_id="r", run="run") for _ in questions_of_each_copy]
    for request, questions in zip(requests, questions_of_each_copy, strict=True):
        wire.encode_questions(questions, into=request)
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        return list(OracleServiceStub(channel).Query(iter(requests)))


def test_a_million_pulls_are_one_purchase_and_the_next_are_fresh(meter, ledger_url):
    with a_run(meter, ledger_url) as (run, address), connect(address) as client:
        assert run.pull(["a", "b"], [10**6, 3]).tolist() == [[0, 10**6], [0, 3]]
        assert run.pull(["a"], [10**6]).tolist() == [[10**6, 10**6]]
        other = client.open_run("other", source="meter", max_queries=3)
        other.pull(["b"], [3])
        usage = run.usage()

    bought = [entry for entry in audited(ledger_url) if entry.outcome == "bought"]
    assert sorted(entry.quantity for entry in bought) == [3, 3, 10**6, 10**6]
    assert (usage.queries, usage.cached, usage.cost) == (2_000_003, 0, Decimal("20000.03"))
    assert len({block.run for block in meter.asked}) == 2


def test_a_request_that_is_sent_again_gets_the_same_samples_free(meter, ledger_url):
    blocks = [wire.Block("a", 5), wire.Block("b", 7)]
    with a_run(meter, ledger_url) as (run, address):
        responses = sent(address, blocks, blocks, blocks)
        run.pull(["a"], [5])
    with a_run(meter, ledger_url) as (run, address):
        responses += sent(address, blocks)
        assert run.usage().queries == 17

    assert [np.array(wire.decode_replies(r)).tolist() for r in responses] == [[[0, 5], [0, 7]]] * 4
    assert outcomes(ledger_url).count("bought") == 3


async def test_concurrent_pulls_share_no_sample_and_pass_no_budget(meter, ledger_url):
    with a_run(meter, ledger_url, max_queries=100) as (_, address):
        async with connect_async(address) as client:
            run = await client.open_run("run", source="meter")
            pulls = (run.pull(["a"], [3]) for _ in range(40))
            replies = await asyncio.gather(*pulls, return_exceptions=True)

    firsts = [reply[0, 0] for reply in replies if not isinstance(reply, BudgetExhausted)]
    assert sorted(firsts) == list(range(0, 99, 3))
    assert outcomes(ledger_url).count("refused") == 7


async def test_two_replicas_give_out_each_sample_once(meter, postgres_url):
    with a_run(meter, postgres_url) as (_, one), a_run(meter, postgres_url) as (_, other):
        async with connect_async(one) as first, connect_async(other) as second:
            runs = [await client.open_run("run", source="meter") for client in (first, second)]
            replies = await asyncio.gather(*(run.pull(["a"], [2]) for run in runs * 5))

    assert sorted(reply[0, 0] for reply in replies) == list(range(0, 20, 2))
    audited(postgres_url)


@pytest.mark.parametrize("value", [[1], [1, np.nan], [[1, 2]], ["1", "2"], None, "a"])
def test_an_unusable_vector_is_never_delivered(url, value):
    class Broken(Meter):
        async def ask(self, questions):
            return dict.fromkeys(questions, Answer(value))

    with a_run(Broken(), url) as (run, _):
        with pytest.raises(SourceFailed, match="unusable"):
            run.pull(["a"], [4])
        assert run.usage().queries == 4
    assert outcomes(url) == ["sent", "lost"]


def test_bad_pulls_are_refused_and_buy_nothing(url):
    meter = Meter()
    meter.price, meter.dimension = 10**6, 200_000
    with a_run(meter, url, max_queries=10**18) as (run, address):
        for arms, counts, message in [
            (["a"], [0], "count"),
            (["a"], [1.5], "count"),
            (["a"], [10**16], "1 to 10"),
            (["a"], 3, "a list of 1 counts"),
            (["a", "a"], [1, 1], "named twice"),
        ]:
            with pytest.raises(InvalidInput, match=message):
                run.pull(arms, counts)
        for questions, message in [
            (["a"], "can only be pulled"),
            ([wire.Block("a", 1), wire.Block("a", 2)], "twice"),
            ([wire.Block(arm, 1) for arm in "abc"], "may pull 2 arms"),
        ]:
            assert message in sent(address, questions)[0].failure.message
        with pytest.raises(BudgetExhausted):  # its cost would overflow the ledger's column
            run.pull(["a"], [10**15])
    assert meter.asked == []
