"""`oraclust sources`."""

import json
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from oraclust.errors import InvalidInput, SourceFailed

from ._connecting import DEFAULT_CONFIG, buyer
from ._options import ConfigOption, JsonOption, ServerOption
from ._terminal import print_table

if TYPE_CHECKING:
    from oraclust.client import SourceInfo

app = typer.Typer(help="See and test the sources.", no_args_is_help=True)


@app.command("list")
def list_sources(
    server: ServerOption = None, config: ConfigOption = None, as_json: JsonOption = False
) -> None:
    """List a server's sources, or those of a configuration."""
    with TemporaryDirectory(prefix="oraclust-") as folder:  # the real ledger may be in use
        ledger = None if server and not config else Path(folder, "ledger.db")
        with buyer(server, config, ledger) as client:
            sources = client.sources()
    if as_json:
        print(json.dumps({"sources": list(map(asdict, sources))}, default=str))
    else:
        print_table(["source", "kind", "answers", "items", "price", "version"], map(_row, sources))


@app.command()
def check(
    config: Annotated[
        Path, typer.Option(metavar="FILE", help="The server's configuration.")
    ] = DEFAULT_CONFIG,
    as_json: JsonOption = False,
) -> None:
    """Test each source's settings and connection. Nothing is bought or created."""
    from oraclust.server import check_sources

    if not (findings := check_sources(config)):
        raise InvalidInput(f"{config} has no sources")
    if as_json:
        print(json.dumps({"sources": [finding._asdict() for finding in findings]}))
    else:
        rows = ([name, "ok" if ready else "FAILED", detail] for name, ready, detail in findings)
        print_table(["source", "check", "found"], rows)
    if failed := [
        f"{name} is not ready: {detail}" for name, ready, detail in findings if not ready
    ]:
        raise SourceFailed("; ".join(failed))


def _row(source: "SourceInfo") -> list[str]:
    answers = "pulls" if source.dimension else "pairs" if source.pairs_only else "labels, pairs"
    return [
        source.name,
        source.kind,
        answers + " (slowly)" * source.slow,
        "" if source.size is None else f"{source.size:,}",
        "up to " * source.metered + f"{source.price:,}",
        source.version,
    ]
