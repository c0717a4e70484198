"""Reading points and writing labels in each format, beside pandas."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pandas as pd

from oraclust.tables import choose_features, read_features, read_table, write_labels

from .commands import SIZES
from .figure import Figure, rounded, timed

_FEATURES = 16
_MOST_IN_A_SHEET = 100_000


def figures(_: Path | None) -> Iterator[Figure]:
    for n in SIZES[1:]:
        with TemporaryDirectory() as folder:
            yield from _each_format(Path(folder), n)


def _each_format(folder: Path, n: int) -> Iterator[Figure]:
    rng = np.random.default_rng(n)
    frame = pd.DataFrame(rng.normal(size=(n, _FEATURES)).round(6)).add_prefix("x")
    frame = frame.assign(id=[f"p{row}" for row in range(n)], label=rng.choice([*"abc"], n))
    for kind, name in [("csv", "t.csv"), ("json", "t.jsonl"), ("parquet", "t.parquet")]:
        duckdb.sql(f"COPY frame TO '{folder / name}' (FORMAT {kind})")
    text = (folder / "t.csv").read_text()
    (folder / "commas.csv").write_text(text.replace(",", ";").replace(".", ","))
    readers = {
        "t.csv": pd.read_csv,
        "commas.csv": lambda path: pd.read_csv(path, sep=";", decimal=","),
        "t.jsonl": lambda path: pd.read_json(path, lines=True),
        "t.parquet": lambda path: duckdb.read_parquet(str(path)).df(),
    }
    if n <= _MOST_IN_A_SHEET:
        frame.to_excel(folder / "t.xlsx", index=False)
        readers["t.xlsx"] = lambda path: pd.read_excel(path, engine="calamine")
    for name, reader in readers.items():
        kind = "CSV with decimal commas" if name == "commas.csv" else Path(name).suffix
        beside = f"into pandas: {rounded(timed(reader, folder / name)[1])} s"
        yield Figure(f"n = {n:,}: read {kind}", timed(_read, folder / name)[1], "s", beside=beside)

    result = frame[["id", "label"]].assign(origin="predicted")
    beside = f"pandas, as CSV: {rounded(timed(result.to_csv, folder / 'pandas.csv')[1])} s"
    columns = [result[name].tolist() for name in result]
    for kind in ".csv", ".parquet", ".jsonl":
        _, seconds = timed(write_labels, folder / f"labels{kind}", *columns)
        yield Figure(f"n = {n:,}: write {kind}", seconds, "s", beside=beside)


def _read(path: Path) -> object:
    table = read_table(path)
    return table.ids("id"), table.labels("label"), read_features(table, choose_features(table)[0])
