"""Finds a command its server: a running one, or one embedded in this process."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from oraclust.errors import InvalidInput

if TYPE_CHECKING:
    from collections.abc import Mapping

    from oraclust.client import Client

DEFAULT_CONFIG = Path("oraclust.toml")
DEFAULT_LEDGER = Path("oraclust.db")


@contextmanager
def embedded(config: "Path | Mapping[str, object]", ledger: Path | None) -> Iterator["Client"]:
    """Yield a client of a server in this process. `ledger` replaces the configuration's."""
    from oraclust.client import connect
    from oraclust.server import serve_in_background

    overrides = {"listen": "127.0.0.1:0"} | ledger_setting(ledger)
    with serve_in_background(config, **overrides) as server, connect(server.address) as client:
        yield client


@contextmanager
def buyer(server: str | None, config: Path | None, ledger: Path | None) -> Iterator["Client"]:
    """Yield a client for a command that needs the sources."""
    from oraclust.client import connect

    remote = None if config or ledger else server
    if not (remote or config or DEFAULT_CONFIG.exists()):
        raise InvalidInput("give --server HOST:PORT, or --config FILE for an embedded server")
    with connect(remote) if remote else embedded(config or DEFAULT_CONFIG, ledger) as client:
        yield client


@contextmanager
def reader(server: str | None, ledger: Path | None) -> Iterator["Client"]:
    """Yield a client for a command that only reads."""
    from oraclust.client import connect

    path = ledger or DEFAULT_LEDGER
    remote = server if ledger is None else None
    if not remote and not path.is_file():
        raise InvalidInput(f"there is no ledger {path}. Give --server HOST:PORT or --ledger FILE.")
    with connect(remote) if remote else embedded({}, path) as client:
        yield client


def ledger_setting(ledger: Path | None) -> dict[str, str]:
    """Return the setting that selects a ledger file, or none."""
    from urllib.parse import quote

    return {"ledger": f"sqlite:///{quote(str(ledger.absolute()))}"} if ledger else {}
