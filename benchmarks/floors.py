"""What gRPC and SQLite cost with nothing on top. Run as a module, this is the echo server."""

import asyncio
import os
import sqlite3
import sys
import time
from collections.abc import AsyncIterator
from contextlib import closing
from pathlib import Path
from statistics import median

import grpc

from .figure import timed
from .process import listening


def echo_seconds(folder: Path, count: int) -> float:
    """Return the median round trip on a bare `grpc.aio` stream to another process."""

    async def measure(address: str) -> float:
        async with grpc.aio.insecure_channel(address) as channel:
            call, times = channel.stream_stream("/floor/Echo")(), []
            for _ in range(count):
                start = time.perf_counter()
                await call.write(b"question")
                await call.read()
                times.append(time.perf_counter() - start)
            await call.done_writing()
            await call.code()
            return median(times)

    with listening([sys.executable, "-m", __name__], folder / "echo.log") as address:
        return asyncio.run(measure(address))


def insert_seconds(path: Path, batches: int, size: int) -> list[float]:
    """Return the time of each durable commit of `size` rows under random keys."""
    with closing(sqlite3.connect(path)) as database:
        database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
            "CREATE TABLE answers (key BLOB PRIMARY KEY, answer TEXT) WITHOUT ROWID"
        )

        def commit(rows: list[tuple[bytes, str]]) -> None:
            with database:
                database.executemany("INSERT INTO answers VALUES (?, ?)", rows)

        return [
            timed(commit, [(os.urandom(16), "label") for _ in range(size)])[1]
            for _ in range(batches)
        ]


async def _serve_echo() -> None:
    async def echo(requests: AsyncIterator[bytes], _: object) -> AsyncIterator[bytes]:
        async for request in requests:
            yield request

    server = grpc.aio.server()
    methods = {"Echo": grpc.stream_stream_rpc_method_handler(echo)}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("floor", methods)])
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    print(f"listening on 127.0.0.1:{port}", flush=True)
    await server.wait_for_termination()


if __name__ == "__main__":
    asyncio.run(_serve_echo())
