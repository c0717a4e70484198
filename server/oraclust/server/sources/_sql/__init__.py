"""The `sql` source: labels that a database already has."""

from ._settings import SqlSettings

__all__ = ["SqlSettings"]
