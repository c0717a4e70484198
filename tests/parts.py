"""A small file source, for tests of what lies around it."""

from contextlib import contextmanager

import numpy as np

from oraclust.client import connect
from oraclust.recovery import datasets
from oraclust.server import serve_in_background

X, TRUTH = datasets.ellipsoids(500, seed=0)
IDS = [f"part-{n:03}" for n in range(len(X))]
NAMES = np.array(["bolt", "nut", "=gear", "'=pin", "cog"])[TRUTH].tolist()


def parts(folder, **more):
    rows = (f"{id},{x},{y},{name}\n" for id, (x, y), name in zip(IDS, X, NAMES, strict=True))
    (path := folder / "parts.csv").write_text("".join(["id,x,y,label\n", *rows]))
    columns = {"id_column": "id", "label_column": "label"}
    return {"kind": "file", "path": str(path), **columns, "price": "0.02", **more}


@contextmanager
def owning(folder, ledger=None, **settings):
    """Yield a server with the sources "s" and "t", and its owner's client."""
    sources = {"s": parts(folder), "t": parts(folder)}
    config = {"ledger": ledger or f"sqlite:///{folder}/oraclust.db", "sources": sources, **settings}
    with (
        serve_in_background(config) as server,
        connect(server.address, token=server.token) as owner,
    ):
        yield server, owner
