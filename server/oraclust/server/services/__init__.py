"""The gRPC services. Each method decodes, calls one thing, and encodes."""

from ._registry import add_services

__all__ = ["add_services"]
