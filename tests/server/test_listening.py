"""What a server's ports offer: TLS, health, metrics, and refusal of what is too large."""

import json
import resource
import subprocess
from pathlib import Path

import grpc
import httpx
import pytest

from oraclust.client import Tls, connect
from oraclust.errors import InvalidInput, Unavailable
from oraclust.server import serve_in_background
from oraclust.v1 import oracle_pb2 as pb
from oraclust.v1.oracle_pb2_grpc import OracleServiceStub
from tests.parts import IDS, parts
from tests.processes import free_address
from tests.server.test_access import METHODS, SECRET
from tests.web import configure


def certificate(folder, name):
    files = [folder / f"{name}.pem", folder / f"{name}.key"]
    command = f"""openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1
        -subj /CN={name} -addext subjectAltName=IP:127.0.0.1""".split()
    subprocess.run(
        [*command, "-out", files[0], "-keyout", files[1]], check=True, capture_output=True
    )
    return files


@pytest.mark.parametrize("mutual", [False, True])
def test_tls(tmp_path, mutual):
    (cert, key), ours, strangers = (certificate(tmp_path, name) for name in "abc")
    config = {"ledger": f"sqlite:///{tmp_path}/l.db", "admin_token": SECRET, "tls_cert": cert}
    config |= {"tls_key": key, "tls_client_ca": ours[0] if mutual else None}

    def admitted(tls):
        with connect(server.address, token=SECRET, tls=tls, retry_for=0) as client:
            try:
                return client.sources() == []
            except Unavailable:
                return False

    with serve_in_background(config) as server:
        assert admitted(Tls(cert, *ours))
        assert admitted(Tls(cert)) == admitted(Tls(cert, *strangers)) == (not mutual)
        assert not any(map(admitted, [False, True, Tls(strangers[0], *ours)]))
    with pytest.raises(InvalidInput, match="the key the certificate's"):
        with serve_in_background(config | {"tls_key": ours[1]}):
            pass


def test_health_metrics_and_a_job_beside_tls(oraclust, tmp_path):
    (cert, key), health, metrics = certificate(tmp_path, "a"), free_address(), free_address()
    configure(tmp_path, parts(tmp_path), tls_cert=str(cert), tls_key=str(key), health_listen=health)
    oraclust.environment |= {"ORACLUST_ADMIN_TOKEN": SECRET, "ORACLUST_METRICS_LISTEN": metrics}
    server, address = oraclust.serve()
    with connect(address, token=SECRET, tls=Tls(cert)) as client:
        result = client.open_run("run", source="s", max_cost=9).submit(max_error=0.1).result()
    oraclust.environment |= {"ORACLUST_TOKEN": SECRET, "ORACLUST_CA": str(cert)}

    assert "admin" in oraclust.run("budget", "--server", address)[0]
    assert oraclust.run("health", health)[0] == "serving\n"
    with connect(health, token=SECRET) as client, pytest.raises(Exception, match="UNIMPLEMENTED"):
        client.sources()
    text = httpx.get(f"http://{metrics}/metrics", trust_env=False).text
    assert f'oraclust_queries_total{{source="s"}} {result.usage.queries}.0' in text
    assert "oraclust_ledger_up 1.0" in text
    server.terminate()
    assert server.wait() == 0
    log = (tmp_path / "server.log").read_text()
    assert all(json.loads(line)["request_id"] for line in log.splitlines())
    assert SECRET not in log


def test_oversized_and_malformed_requests_are_refused_under_a_memory_cap(oraclust, tmp_path):
    configure(tmp_path, parts(tmp_path))
    server, address = oraclust.serve()
    with connect(address) as client, grpc.insecure_channel(address) as channel:
        run, stub = client.open_run("run", source="s", max_cost=1), OracleServiceStub(channel)
        status = Path(f"/proc/{server.pid}/status").read_text()
        cap = 1024 * int(status.split("VmData:")[1].split()[0]) + 600_000_000
        resource.prlimit(server.pid, resource.RLIMIT_DATA, (cap, cap))

        for method in sorted(METHODS):
            for body in [b"\xff" * 100, bytes(5_000_000)]:
                with pytest.raises(grpc.RpcError):
                    list(channel.stream_stream(method)(iter([body]), timeout=10))
        crowded = pb.QueryRequest(request_id="1", run="run", questions=[{}] * 500_000)
        assert all("5,000" in r.failure.message for r in stub.Query(iter([crowded] * 30)))
        endless = pb.StartRecoveryRequest(run="run", ids=["x" * 200] * 10_000)
        with pytest.raises(grpc.RpcError, match="only 500 items"):
            stub.StartRecovery(iter(lambda: endless, None))

        assert run.labels(IDS[:1])
    assert all(
        json.loads(line)["request_id"]
        for line in (tmp_path / "server.log").read_text().splitlines()
    )
