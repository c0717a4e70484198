"""Servers and clients are killed at random moments. The vendor's books must equal the ledger's."""

import csv
import json
import random
import time
from collections import Counter

import numpy as np
import pytest

from oraclust.recovery import HullMargin, datasets, recover
from tests.books import audited
from tests.processes import free_address
from tests.vendor import Vendor

X, TRUTH = datasets.ellipsoids(2000, seed=0)
KILLS = 8


@pytest.mark.parametrize(("seed", "traceable"), [(0, True), (2, False)])
def test_a_recovery_survives_sigkill(oraclust, tmp_path, seed, traceable):
    address, rng = free_address(), random.Random(seed)
    np.save(tmp_path / "points.npy", X)
    (tmp_path / "oraclust.toml").write_text(f"""
        listen = "{address}"
        [sources.vendor]
        kind = "vendor"
        price = "0.10"
        delay = 0.08
        traceable = {json.dumps(traceable)}
        labels = {TRUTH.tolist()}
    """)
    command = f"""recover points.npy --server {address} --source vendor --max-cost 100
        --hull-margin 0.2 --batch-size 10 --seed {seed} -o labels.csv --json""".split()
    vendor = Vendor(tmp_path / "books.jsonl", TRUTH)

    server, client = oraclust.serve()[0], oraclust.start(*command)
    for _ in range(KILLS):
        billed = vendor.books.stat().st_size
        while vendor.books.stat().st_size == billed and client.poll() is None:
            time.sleep(0.005)
        time.sleep(rng.uniform(0, 0.25))
        victims = rng.choice([[server], [server], [client], [server, client]])
        for process in victims:
            process.kill()
            process.wait()
        if server in victims:
            server = oraclust.serve()[0]
        if client in victims:
            client = oraclust.start(*command)
    summary = json.loads(client.communicate()[0])
    server.terminate()

    assert (client.returncode, server.wait()) == (0, 0)
    with (tmp_path / "labels.csv").open() as file:
        rows = list(csv.DictReader(file))
    calm = recover(X, TRUTH.take, assume=HullMargin(0.2), batch_size=10, seed=seed)
    assert [(int(r["label"]), r["origin"]) for r in rows] == [*zip(TRUTH, calm.origin, strict=True)]

    entries = audited(f"sqlite:///{tmp_path}/oraclust.db")
    counts = Counter(entry.outcome for entry in entries)
    charged = [entries[e.supersedes - 1].details for e in entries if e.cost_micros]
    ours = sorted([sent["key"], sent["question"]["label"]] for sent in charged)
    assert counts["bought"] == calm.usage.queries == summary["queries"] - counts["lost"]
    assert summary["cached"] == 0
    if traceable:
        assert sorted(vendor.billed()) == ours
        assert counts["lost"] == 0
    else:
        assert all(purchase in ours for purchase in vendor.billed())
        assert counts["lost"] > 0
