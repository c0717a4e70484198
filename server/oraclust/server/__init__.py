"""The oracle server: label sources behind a cache, budgets and an audit log."""

from ._background import BackgroundServer, serve_in_background
from ._checking import Finding, check_sources
from ._config import open_source
from ._serve import serve

__all__ = [
    "BackgroundServer",
    "Finding",
    "check_sources",
    "open_source",
    "serve",
    "serve_in_background",
]
