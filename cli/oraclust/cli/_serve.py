"""`oraclust serve`."""

from pathlib import Path
from typing import Annotated

import typer

from ._connecting import DEFAULT_CONFIG


def serve(
    config: Annotated[
        Path, typer.Option(metavar="FILE", help="The server's configuration.")
    ] = DEFAULT_CONFIG,
) -> None:
    """Run the oracle server until SIGTERM or Ctrl-C."""
    from oraclust import server

    server.serve(config, on_ready=lambda address: print(f"listening on {address}", flush=True))
