"""Finds a command its server: a running one, or one embedded in this process."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from oraclust.errors import InvalidInput

if TYPE_CHECKING:
    from oraclust.client import Client

DEFAULT_CONFIG = Path("oraclust.toml")
DEFAULT_LEDGER = "oraclust.db"

_PRIVATE = {  # what makes any configuration serve this process alone
    **dict.fromkeys(["tls_cert", "tls_key", "tls_client_ca", "admin_token"]),
    **dict.fromkeys(["health_listen", "metrics_listen"]),
    **{"listen": "127.0.0.1:0", "tls_proxy": False, "max_jobs": 0},
}
_SWITCH = {"": None, "on": True, "off": False}


def remote(address: str) -> "Client":
    """Return a client of a running server, with the credentials that the environment has."""
    from oraclust.client import Tls, connect

    files = [os.getenv(f"ORACLUST_{name}") for name in ("CA", "CLIENT_CERT", "CLIENT_KEY")]
    if (switch := os.getenv("ORACLUST_TLS", "").lower()) not in _SWITCH:
        raise InvalidInput(f"ORACLUST_TLS must be on or off, not {switch!r}")
    tls = Tls(*files) if any(files) and switch != "off" else _SWITCH[switch]
    return connect(address, token=os.getenv("ORACLUST_TOKEN"), tls=tls)


@contextmanager
def embedded(config: Path | Mapping[str, object], ledger: str | Path | None) -> Iterator["Client"]:
    """Yield a client of a server in this process. `ledger` replaces the configuration's."""
    from oraclust.client import connect
    from oraclust.server import locate_ledger, serve_in_background

    with (
        serve_in_background(config, ledger=locate_ledger(ledger, config), **_PRIVATE) as server,
        connect(server.address, token=server.token) as client,
    ):
        yield client


@contextmanager
def buyer(server: str | None, config: Path | None, ledger: str | Path | None) -> Iterator["Client"]:
    """Yield a client for a command that needs the sources."""
    address = None if config or ledger else server
    if not (address or config or DEFAULT_CONFIG.exists()):
        raise InvalidInput("give --server HOST:PORT, or --config FILE for an embedded server")
    with remote(address) if address else embedded(config or DEFAULT_CONFIG, ledger) as client:
        yield client


@contextmanager
def keeper(server: str | None, ledger: str | None, *, create: bool = False) -> Iterator["Client"]:
    """Yield a client for a command that needs only the ledger."""
    if server and not ledger:
        with remote(server) as client:
            yield client
    else:
        with embedded({}, ledger_url(ledger, create=create)) as client:
            yield client


def ledger_url(ledger: str | None, *, create: bool = False) -> str:
    """Return the URL of that ledger, or by default of the one that `oraclust serve` would use."""
    from sqlalchemy import make_url

    from oraclust.server import locate_ledger

    url = locate_ledger(ledger, DEFAULT_CONFIG if DEFAULT_CONFIG.exists() else {})
    if url.startswith("sqlite") and not (
        create or Path(path := make_url(url).database or "").is_file()
    ):
        raise InvalidInput(f"there is no ledger {path}. Give --server HOST:PORT or --ledger FILE.")
    return url
