"""`oraclust serve` and `oraclust health`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from oraclust.errors import Unavailable

from ._connecting import DEFAULT_CONFIG

_PROBE_SECONDS = 3


def serve(
    config: Annotated[
        Path, Option(metavar="FILE", help="The server's configuration.")
    ] = DEFAULT_CONFIG,
) -> None:
    """Run the oracle server until SIGTERM or Ctrl-C."""
    from oraclust import server

    server.serve(config, on_ready=lambda address: print(f"listening on {address}", flush=True))


def health(
    address: Annotated[str, Argument(help="A server's health_listen, or any port with no TLS.")],
) -> None:
    """Exit with 0 if a server is serving."""
    import grpc
    from grpc_health.v1 import health_pb2, health_pb2_grpc

    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        try:
            stub: Any = health_pb2_grpc.HealthStub(channel)
            reply = stub.Check(health_pb2.HealthCheckRequest(), timeout=_PROBE_SECONDS)
        except grpc.RpcError as error:
            raise Unavailable(f"{address} does not answer: {error.details()}") from None
    if reply.status != reply.SERVING:
        raise Unavailable(f"{address} is not serving")
    print("serving")
