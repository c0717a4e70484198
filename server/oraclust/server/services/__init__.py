"""The gRPC services. Each method decodes, calls one thing, and encodes."""

from ._audit import AuditService
from ._oracle import OracleService

__all__ = ["AuditService", "OracleService"]
