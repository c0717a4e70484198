"""The server inside another program."""

import asyncio
import logging
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any

from ._config import ConfigLike, load_config
from ._lifetime import BackgroundServer, running
from ._log import open_log


@contextmanager
def serve_in_background(config: ConfigLike, **overrides: object) -> Iterator[BackgroundServer]:
    """Run a real server in a thread of this process. It logs only errors.

    Unless the configuration has `listen`, it takes a free port.

    Args:
        config: The path of a TOML file, or a mapping of the same shape. In a mapping, a source may
            also be a `Source` object.
        overrides: Top-level settings, such as `ledger`, in place of the configuration's.
    """
    loaded = load_config(config, {"listen": "127.0.0.1:0"}, overrides)
    ready: Future[Any] = Future()
    stop: Future[None] = Future()

    async def until_stopped() -> None:
        async with running(loaded, log) as server:
            ready.set_result(server)
            await asyncio.wrap_future(stop)

    with open_log(logging.ERROR) as log, ThreadPoolExecutor(1, "oraclust-server") as thread:
        served = thread.submit(asyncio.run, until_stopped())
        try:
            wait([ready, served], return_when=FIRST_COMPLETED)
            if ready.done():
                yield ready.result()
        finally:
            stop.set_result(None)
        served.result()
