"""The oracle server: label sources behind a cache, budgets and an audit log."""

from ._background import serve_in_background
from ._checking import Finding, check_sources
from ._config import open_source
from ._lifetime import BackgroundServer
from ._maintenance import copy_ledger, locate_ledger, verify_ledger
from ._serve import serve

__all__ = [
    "BackgroundServer",
    "Finding",
    "check_sources",
    "copy_ledger",
    "locate_ledger",
    "open_source",
    "serve",
    "serve_in_background",
    "verify_ledger",
]
