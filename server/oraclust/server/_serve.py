"""The server as a process's main job."""

import asyncio
import logging
import signal
from collections.abc import Callable

from ._config import ConfigLike, from_environment, load_config
from ._lifetime import running
from ._log import open_log


def serve(config: ConfigLike, on_ready: Callable[[str], object], **overrides: object) -> None:
    """Serve until SIGTERM or SIGINT, then shut down cleanly.

    Args:
        config: The path of a TOML file, or a mapping of the same shape. A top-level setting
            that it lacks may come from the environment, as ORACLUST_LISTEN does.
        on_ready: Called with the address once the server accepts calls.
        overrides: Top-level settings, such as `listen`, in place of the configuration's.
    """
    loaded = load_config(config, {"listen": "127.0.0.1:50051", **from_environment()}, overrides)

    async def until_signalled() -> None:
        stop = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with running(loaded, log) as server:
            on_ready(server.address)
            await stop.wait()

    with open_log(logging.INFO) as log:
        asyncio.run(until_signalled())
