"""Servers as processes of their own."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

ORACLUST = [sys.executable, "-m", "oraclust.cli"]
_SQLITE = "sqlite:///oraclust.db"


@contextmanager
def listening(command: list[str], log: Path) -> Iterator[str]:
    """Run a command that prints "listening on ADDRESS", and yield that address."""
    with (
        log.open("w") as stderr,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr, text=True) as process,
    ):
        try:
            assert process.stdout
            yield process.stdout.readline().split()[-1]
        finally:
            process.terminate()


@contextmanager
def serving(
    folder: Path, X: NDArray[np.float64], labels: NDArray[np.intp], ledger: str = _SQLITE
) -> Iterator[str]:
    """Run `oraclust serve`, with these points as the source "points"."""
    header = ",".join([*(f"x{j}" for j in range(X.shape[1])), "label"])
    rows = np.column_stack([X, labels])
    np.savetxt(folder / "points.csv", rows, "%.17g", ",", header=header, comments="")
    settings = {"kind": "file", "path": "points.csv", "label_column": "label"}
    with serving_source(folder, "points", ledger, **settings) as address:
        yield address


@contextmanager
def serving_source(
    folder: Path, name: str, ledger: str = _SQLITE, /, **settings: object
) -> Iterator[str]:
    """Run `oraclust serve` with one source, by default on a new SQLite ledger."""
    lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
    config = folder / "oraclust.toml"
    config.write_text(
        "\n".join(['listen = "127.0.0.1:0"', f'ledger = "{ledger}"', f"[sources.{name}]", *lines])
    )
    with listening([*ORACLUST, "serve", "--config", str(config)], folder / "server.log") as address:
        yield address
