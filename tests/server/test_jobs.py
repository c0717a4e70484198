"""Hosted jobs."""

import os
import time
from pathlib import Path

import grpc
import pytest

from oraclust.client import connect, connect_async
from oraclust.errors import BudgetExhausted, InvalidInput, NotFound, OraclustError
from oraclust.recovery import HullMargin, MetricMargin, datasets, recover
from oraclust.v1 import job_pb2 as pb
from oraclust.v1.job_pb2_grpc import JobServiceStub
from tests.books import audited
from tests.parts import IDS, NAMES, X, owning
from tests.web import TICKETS, CountingVendor, buying, configure, http_settings, serving


def workers(server):
    return [
        int(pid)
        for f in Path(f"/proc/{server}/task").glob("*/children")
        for pid in f.read_text().split()
    ]


def until_pending(run):
    while not run.usage().held_queries:
        time.sleep(0.02)


def test_a_job_needs_only_the_protocol_and_equals_the_library(tmp_path):
    spec = {"recover": {"hull_margin": 0.2, "max_error": 0.1}, "seed": 0}
    with owning(tmp_path) as (server, owner), grpc.insecure_channel(server.address) as channel:
        owner.open_run("run", source="s", max_cost=9)
        stub = JobServiceStub(channel)
        for _ in range(2):
            stub.StartJob(pb.StartJobRequest(run="run", spec=spec))
        with pytest.raises(grpc.RpcError, match="has no labels"):
            stub.ListJobLabels(pb.ListJobLabelsRequest(run="run"))
        *earlier, last = (r.job for r in stub.WatchJob(pb.WatchJobRequest(run="run")))
        rows = stub.ListJobLabels(pb.ListJobLabelsRequest(run="run")).labels

    calm = recover(
        X, lambda rows: [NAMES[r] for r in rows], assume=HullMargin(0.2), max_error=0.1, seed=0
    )
    assert pb.JOB_STATE_RUNNING in {job.state for job in earlier}
    assert (last.state, last.report.summary) == (pb.JOB_STATE_SUCCEEDED, str(calm.guarantee))
    assert [(r.id, r.label.text, r.origin) for r in rows] == [
        *zip(IDS, NAMES, calm.origin, strict=True)
    ]


async def test_a_job_that_runs_out_of_budget_has_its_labels_and_resumes(tmp_path, ledger_url):
    arms = {"kind": "bandit", "arms": 5000, "groups": 2, "dimension": 2, "gap": 6}
    with owning(tmp_path, ledger_url, sources={"arms": arms}) as (server, _):
        async with connect_async(server.address) as client:
            run = await client.open_run("run", source="arms", max_queries=100)
            with pytest.raises(BudgetExhausted) as caught:
                await (await run.submit(k=2, sigma=1, seed=0)).result()
            await client.set_limits(run="run", max_queries=10**6)
            states = [s.state async for s in (await run.submit(k=2, sigma=1, seed=0)).watch()]
            result = await run.job().result()
            with pytest.raises(InvalidInput, match="other options"):
                await run.submit(k=3, sigma=1, seed=0)

    assert (len(caught.value.partial.ids), states[-1]) == (5000, "succeeded")
    assert result.labels.tolist() == datasets.arms(5000, 2, 2, gap=6, seed=0)[1].tolist()
    assert (result.guarantee.max_error, result.centers.shape) == (0, (2, 2))


def test_what_cannot_be_hosted_is_refused_at_once(tmp_path):
    with owning(tmp_path) as (_, owner):
        run = owner.open_run("run", source="s", max_cost=9)
        for options, message in [
            ({"assume": MetricMargin(1, lambda a, b: 0)}, "Use run.recover"),
            ({"assume": HullMargin(1, method="cheatrec")}, "Use run.recover"),
            ({"known": {}}, "no option 'known'"),
            ({"max_error": 7}, "max_error must be"),
            ({"k": 2, "sigma": 1}, "has items"),
        ]:
            with pytest.raises(InvalidInput, match=message):
                run.submit(**options)
        with pytest.raises(NotFound, match="has no job"):
            run.job().status()


def test_cancelling_ends_the_process_and_withdraws_its_questions(tmp_path):
    with buying(tmp_path, vendor := CountingVendor(86_400), features=["x"]) as (_, run):
        before, job = set(workers(os.getpid())), run.submit()
        until_pending(run)
        assert job.cancel().state == "cancelled"
        with pytest.raises(OraclustError, match="cancelled"):
            job.result()
        while set(workers(os.getpid())) - before:
            time.sleep(0.02)
        assert (run.usage().held_queries, vendor.billed()) == (0, set())
        vendor.delay = 0
        assert run.submit().result().labels.tolist() == list(TICKETS.values())


@pytest.mark.parametrize("stop", ["kill", "terminate"])
def test_a_job_survives_its_server(oraclust, tmp_path, postgres_url, stop):
    """A killed SQLite server resumes its own job. One that stops hands it to a replica."""
    ledger = postgres_url if stop == "terminate" else f"sqlite:///{tmp_path}/oraclust.db"
    with serving(vendor := CountingVendor(86_400)) as url:
        configure(tmp_path, http_settings(tmp_path, url, features=["x"]), ledger=ledger)
        server, address = oraclust.serve()
        with connect(address) as client:
            (run := client.open_run("run", source="s", max_cost=1)).submit()
            until_pending(run)
        (worker,) = workers(server.pid)
        getattr(server, stop)()
        server.wait()
        vendor.delay = 0
        vendor.finish()
        with connect(oraclust.serve()[1]) as client:
            result = client.open_run("run", source="s").job().result()

    assert result.labels.tolist() == list(TICKETS.values())
    assert result.usage.queries == len(vendor.billed()) == 4
    assert not Path(f"/proc/{worker}/exe").exists()
    audited(ledger)


def test_an_admin_can_end_anyones_job(tmp_path):
    with owning(tmp_path, max_jobs=0) as (server, owner):
        with connect(server.address, token=owner.create_token("ann", ["query"]).secret) as ann:
            job = ann.open_run("run", source="s", max_cost=9).submit()
            with pytest.raises(InvalidInput, match="the run 'run' of 'ann' has a job"):
                owner.erase(IDS[0], source="s")
            owner.cancel("run", principal="ann")
            assert job.status().state == "cancelled"


def test_a_job_whose_process_dies_fails_and_its_reason_can_be_erased(tmp_path):
    with buying(tmp_path, CountingVendor(86_400), features=["x"]) as (client, run):
        before, job = set(workers(os.getpid())), run.submit()
        until_pending(run)
        os.kill(*set(workers(os.getpid())) - before, 9)
        with pytest.raises(OraclustError, match="status -9"):
            job.result()
        client.cancel("run")
        client.erase("a", source="s")
        with pytest.raises(OraclustError, match="reason was erased"):
            job.result()
