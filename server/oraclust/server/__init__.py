"""The oracle server: label sources behind a cache, budgets and an audit log."""

from ._background import BackgroundServer, serve_in_background
from ._serve import serve

__all__ = ["BackgroundServer", "serve", "serve_in_background"]
