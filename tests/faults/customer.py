"""A client that asks for labels until it is killed, and notes each that it gets."""

import contextlib
import json
import os
import random
import sys
import time

from oraclust.client import connect
from oraclust.errors import BudgetExhausted, SourceFailed, Unavailable

ITEMS, RUN_LIMIT = 30_000, 60


def main(address, token, seed):
    rng, notes = random.Random(seed), os.open("delivered", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    with connect(address, token=token) as client:
        while True:
            # All clients move through the same runs and items together, and so contend for them.
            now = int(time.time())
            ids = [str((40 * now + rng.randrange(120)) % ITEMS) for _ in range(rng.randint(1, 8))]
            with contextlib.suppress(BudgetExhausted, SourceFailed, Unavailable):
                run = client.open_run(f"run {now // 4}", source="s", max_queries=RUN_LIMIT)
                got = dict(zip(ids, run.labels(ids), strict=True))
                os.write(notes, (json.dumps([run.name, got]) + "\n").encode())
            time.sleep(0.1)


if __name__ == "__main__":
    main(*sys.argv[1:])
