"""The server as a client in another language meets it: through the generated stubs alone."""

import json
import signal

import grpc
import pytest
from google.rpc import error_details_pb2, status_pb2
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from oraclust.client import connect
from oraclust.server import serve_in_background
from oraclust.v1 import oracle_pb2 as pb
from oraclust.v1 import question_pb2
from oraclust.v1.oracle_pb2_grpc import OracleServiceStub


@pytest.fixture
def config(tmp_path):
    (tmp_path / "items.csv").write_text("x,label\n1,a\n2,a\n3,\n")
    (path := tmp_path / "oraclust.toml").write_text(
        'listen = "127.0.0.1:0"\n[sources.s]\nkind = "file"\npath = "items.csv"\n'
        'label_column = "label"'
    )
    return path


@pytest.fixture
def channel(config):
    with serve_in_background(config) as server, grpc.insecure_channel(server.address) as channel:
        OracleServiceStub(channel).CreateRun(pb.CreateRunRequest(name="run", source="s"))
        yield channel


def test_one_stream_carries_batches_and_survives_bad_ones(channel):
    good = [{"label_of": "0"}, {"label_of": "2"}, {"same_cluster": {"first": "1", "second": "0"}}]
    bad = {
        "unknown id": [{"label_of": "9"}],
        "names no item": [{}],
        "256 bytes": [{"label_of": "é" * 129}],
        "5,000 questions": [{"label_of": "0"}] * 5001,
        "cannot be pulled": [{"pulls": {"arm": "0", "count": 1}}],
    }
    requests = [
        pb.QueryRequest(request_id=name, run="run", questions=questions)
        for name, questions in {**bad, "good": good, "": good}.items()
    ]
    responses = {r.request_id: r for r in OracleServiceStub(channel).Query(iter(requests))}

    kinds = [reply.WhichOneof("kind") for reply in responses["good"].replies]
    assert kinds == ["text", "cannot_say", "boolean"]
    for name in [*bad, ""]:
        assert responses[name].failure.reason == question_pb2.REASON_INVALID_INPUT
        assert name in responses[name].failure.message


def test_a_status_carries_its_reason(channel):
    with pytest.raises(grpc.RpcError) as caught:
        OracleServiceStub(channel).GetRun(pb.GetRunRequest(name="absent"))
    trailers = dict(caught.value.trailing_metadata())
    info = error_details_pb2.ErrorInfo()
    status_pb2.Status.FromString(trailers["grpc-status-details-bin"]).details[0].Unpack(info)

    assert caught.value.code() == grpc.StatusCode.NOT_FOUND
    assert (info.domain, info.reason) == ("oraclust", "REASON_NOT_FOUND")


def test_lists_are_paged(channel):
    stub, pages, token = OracleServiceStub(channel), [], ""
    for name in "cab":
        stub.CreateRun(pb.CreateRunRequest(name=name, source="s"))
    while token or not pages:
        page = stub.ListRuns(pb.ListRunsRequest(page_size=2, page_token=token))
        pages.append([run.name for run in page.runs])
        token = page.next_page_token
    assert pages == [["a", "b"], ["c", "run"]]


def test_health_and_reflection(channel):
    for service in ["", "oraclust.v1.OracleService"]:
        reply = health_pb2_grpc.HealthStub(channel).Check(
            health_pb2.HealthCheckRequest(service=service)
        )
        assert reply.status == reply.SERVING
    reflection = ProtoReflectionDescriptorDatabase(channel)
    assert "oraclust.v1.AuditService" in reflection.get_services()
    assert reflection.FindFileContainingSymbol("oraclust.v1.OracleService").package == "oraclust.v1"


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_the_server_cleanly_despite_an_open_stream(oraclust, config, stop):
    server, address = oraclust.serve()
    with connect(address) as client:
        client.open_run("run", source="s").labels(["0"])
        server.send_signal(stop)
        assert server.wait() == 0

    lines = [json.loads(line) for line in config.with_name("server.log").read_text().splitlines()]
    assert [lines[0]["event"], lines[-1]["event"]] == ["serving", "stopped"]
    assert [line["method"] for line in lines[1:3]] == ["CreateRun", "Batch"]
    assert all(line["request_id"] for line in lines)


def test_a_log_that_no_one_reads_does_not_hang_the_server(oraclust, config):
    server = oraclust.start("serve")
    with connect(server.stdout.readline().split()[-1]) as client:
        run = client.open_run("a long name " * 10, source="s")
        for _ in range(600):  # several times what a pipe holds
            run.labels(["0"])
    server.terminate()
    assert server.wait() == 0
