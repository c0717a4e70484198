"""What the server adds to a source's own time: each is beside the same calls made bare."""

import csv
import secrets
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx

from oraclust.client import connect
from oraclust.recovery import HullMargin, datasets, recover

from .figure import Figure, rounded, timed
from .process import listening, serving_source

LABELS = ["billing", "outage", "other"]
ITEMS, CALL, ROUND, SINGLES = 20_000, 100, 1000, 200
VENDOR = """
from examples.vendor import Vendor, server
running = server(Vendor(":memory:", delay=0), 0)
print(f"listening on http://127.0.0.1:{running.server_port}", flush=True)
running.serve_forever()
"""


def figures(_: Path | None) -> Iterator[Figure]:
    for rows in (100_000, 1_000_000):
        with TemporaryDirectory() as name:
            yield _sql(Path(name), rows)
    with TemporaryDirectory() as name:
        yield from _http(Path(name))


def _sql(folder: Path, rows: int) -> Figure:
    (X, truth), options = datasets.ellipsoids(rows, seed=0), {"assume": HullMargin(0.2), "seed": 0}
    with closing(sqlite3.connect(folder / "things.db")) as database:
        with database:
            database.execute("CREATE TABLE things (id INTEGER PRIMARY KEY, x, y, sort)")
            values = zip(range(rows), *X.T.tolist(), truth.tolist(), strict=True)
            database.executemany("INSERT INTO things VALUES (?, ?, ?, ?)", values)
        fetch = timed(lambda: database.execute("SELECT id, x, y FROM things").fetchall())[1]
    library = timed(lambda: recover(X, truth.take, **options))[1]

    columns = {"id_column": "id", "label_column": "sort", "features": ["x", "y"]}
    settings = {"kind": "sql", "url": "sqlite:///things.db", "table": "things", **columns}
    with serving_source(folder, "things", **settings) as address, connect(address) as client:
        seconds = timed(lambda: client.open_run("run", source="things").recover(**options))[1]
    beside = f"a bare fetch {rounded(fetch)} s + the library {rounded(library)} s"
    return Figure(f"sql: a recovery of {rows:,} rows", seconds, "s", beside=beside)


def _http(folder: Path) -> Iterator[Figure]:
    texts = [f"Ticket {n}, about {LABELS[n % 3]}" for n in range(ITEMS + SINGLES)]
    with (folder / "items.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["text"], *([text] for text in texts)])
    settings = {
        "kind": "http",
        "items": "items.csv",
        "show": ["text"],
        "labels": LABELS,
        "price": 0,
    }
    with (
        listening([sys.executable, "-c", VENDOR], folder / "vendor.log") as url,
        serving_source(folder, "vendor", url=url, **settings) as address,
        connect(address) as client,
        httpx.Client(trust_env=False) as http,
    ):

        def post(some: list[str]) -> object:
            asked = [
                {"key": secrets.token_hex(16), "kind": "label", "items": [{"text": text}]}
                for text in some
            ]
            return http.post(f"{url}/questions", json={"questions": asked, "labels": LABELS}).json()

        run = client.open_run("run", source="vendor")
        bare = 1000 * median(timed(post, [text])[1] for text in texts[ITEMS:])
        trip = 1000 * median(timed(run.labels, [n])[1] for n in range(ITEMS, len(texts)))
        yield Figure("http: one new answer", trip, "ms", beside=f"bare: {rounded(bare)} ms")

        bare = ITEMS / sum(timed(post, texts[at : at + CALL])[1] for at in range(0, ITEMS, CALL))
        rounds = (range(at, at + ROUND) for at in range(0, ITEMS, ROUND))
        rate = ITEMS / sum(timed(run.labels, ids)[1] for ids in rounds)
        yield Figure(
            "http: answers in batches of 1,000", rate, "/s", beside=f"bare: {rounded(bare)} /s"
        )
