"""Which services a server has."""

from typing import Any

import grpc
from structlog.typing import FilteringBoundLogger

from oraclust.v1 import admin_pb2_grpc, audit_pb2_grpc, job_pb2_grpc, oracle_pb2_grpc

from .._access import Access
from .._metrics import Metrics
from .._oracle import Oracle
from ._admin import AdminService
from ._audit import AuditService
from ._calls import Service
from ._jobs import JobService
from ._oracle import OracleService

_ADDERS: dict[type[Service], Any] = {
    OracleService: oracle_pb2_grpc.add_OracleServiceServicer_to_server,
    JobService: job_pb2_grpc.add_JobServiceServicer_to_server,
    AuditService: audit_pb2_grpc.add_AuditServiceServicer_to_server,
    AdminService: admin_pb2_grpc.add_AdminServiceServicer_to_server,
}


def add_services(
    server: grpc.aio.Server,
    oracle: Oracle,
    access: Access,
    metrics: Metrics,
    log: FilteringBoundLogger,
) -> list[str]:
    """Add the services to `server`, and return their full names."""
    shared = vars(Service(oracle, access, metrics, log))
    for kind, add in _ADDERS.items():
        add(kind(**shared), server)
    return [f"oraclust.v1.{kind.__name__}" for kind in _ADDERS]
