"""Verifying and copying a ledger, given as a file's path or as a URL."""

from os import PathLike
from pathlib import Path
from typing import TypeAlias
from urllib.parse import quote

import sqlalchemy as sa

from oraclust.audit import Checkpoint, Delivered, Verified

from . import ledger
from ._config import ConfigLike, configured_ledger, ledger_url

Place: TypeAlias = str | PathLike[str]


def locate_ledger(place: Place | None, config: ConfigLike) -> str:
    """Return the URL of the ledger at `place`, or for `None` of the configuration's."""
    url = configured_ledger(config) if place is None else _url(place)
    if url.get_backend_name() == "sqlite":
        return f"sqlite:///{quote(url.database or '')}"
    return url.render_as_string(hide_password=False)


def verify_ledger(
    place: Place, checkpoint: Checkpoint | None = None, labels: Delivered | None = None
) -> Verified:
    """Do what `oraclust.audit.verify` does, and check the cache and the totals against the log.

    It only reads, so a server may be running.
    """
    return ledger.verify_ledger(_url(place), checkpoint, labels)


def copy_ledger(origin: Place, destination: Place) -> Checkpoint:
    """Copy a ledger that no server is using into an empty one, and verify both."""
    return ledger.copy_ledger(_url(origin), _url(destination))


def _url(place: Place) -> sa.URL:
    if "://" in str(place):
        return ledger_url(str(place), Path())
    return sa.URL.create("sqlite", database=str(Path(place).absolute()))
