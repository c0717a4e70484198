"""The server's log: JSON lines on stderr, or coloured text on a terminal."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Full, Queue
from threading import Thread

import structlog
from structlog.typing import FilteringBoundLogger, Processor

_BACKLOG = 10_000  # lines
_STDERR = 2


class _Sink:
    """Writes from a thread of its own, and drops lines rather than wait for a reader that is stuck.

    The audit log, not this one, is the record.
    """

    def __init__(self) -> None:
        self._lines: Queue[str | None] = Queue(_BACKLOG)
        self._thread = Thread(target=self._write, name="log", daemon=True)
        self._thread.start()

    def info(self, line: str | None) -> None:
        with suppress(Full):
            self._lines.put_nowait(line)

    warning = error = info

    def close(self) -> None:
        self.info(None)
        self._thread.join(timeout=1)

    def _write(self) -> None:
        # Not through sys.stderr: stuck with that stream's lock, this thread would block the exit.
        for line in iter(self._lines.get, None):
            with suppress(OSError):
                os.write(_STDERR, f"{line}\n".encode(errors="backslashreplace"))


@contextmanager
def open_log(level: int) -> Iterator[FilteringBoundLogger]:
    """Yield a logger. The process's own logging set-up is left alone."""
    renderer: Processor = structlog.processors.JSONRenderer()
    if sys.stderr.isatty():
        renderer = structlog.dev.ConsoleRenderer(
            exception_formatter=structlog.dev.plain_traceback, repr_native_str=True
        )
    processors: list[Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
        renderer,
    ]
    sink, own = (
        _Sink(),
        {"request_id": f"server-{secrets.token_hex(4)}"},
    )  # where no request is the cause
    try:
        yield structlog.make_filtering_bound_logger(level)(sink, processors, own)  # type: ignore[call-arg]
    finally:
        sink.close()
