"""What the server tells Prometheus. No label holds a run, a principal or an item."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache

import prometheus_client as prometheus
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from oraclust.audit import Entry, Outcome
from oraclust.errors import Unavailable

from .ledger import Ledger

_SECONDS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 600, 3600, 86_400)
_SCRAPE_SECONDS = 5


class Metrics:
    """One server's own counts, since it started."""

    def __init__(self) -> None:
        self._registry = registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Callable[..., prometheus.Counter]:
            return cache(
                prometheus.Counter(name, meaning, labels, "oraclust", registry=registry).labels
            )

        self._entries = counter("entries", "Entries written.", "source", "outcome")
        self._queries = counter("queries", "Queries charged.", "source")
        self._cost = counter("cost", "Money charged, in the ledger's currency.", "source")
        seconds = prometheus.Histogram(
            "oraclust_request_seconds",
            "Calls and batches, by how they ended.",
            ["method", "status"],
            registry=registry,
            buckets=_SECONDS,
        )
        self._seconds = cache(seconds.labels)
        self.jobs = prometheus.Gauge("oraclust_jobs", "Jobs running here.", registry=registry)

    def count_request(self, method: str, status: str, seconds: float) -> None:
        """Note a call or a batch that has ended."""
        self._seconds(method, status).observe(seconds)

    def count_entries(self, entries: Iterable[Entry]) -> None:
        """Note entries that were committed."""
        kinds = Counter((e.source, e.outcome, e.quantity, e.cost_micros) for e in entries)
        for (source, outcome, quantity, cost), times in kinds.items():
            self._entries(source, outcome).inc(times)
            if outcome in (Outcome.BOUGHT, Outcome.LOST):
                self._queries(source).inc(times * quantity)
                self._cost(source).inc(times * cost / 1_000_000)

    @contextmanager
    def published(self, host: str, port: int, ledger: Ledger) -> Iterator[str]:
        """Serve them over HTTP, and yield the address."""
        self._registry.register(_LedgerState(ledger))
        try:
            server, _ = prometheus.start_http_server(port, host.strip("[]"), self._registry)
        except OSError as error:
            raise Unavailable(f"cannot serve metrics on {host}:{port}: {error.strerror}") from None
        with server:
            try:
                yield f"{host}:{server.server_port}"
            finally:
                server.shutdown()


class _LedgerState(Collector):
    """What is read from the ledger at each scrape, and so is the same on every replica."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._loop = ledger, asyncio.get_running_loop()

    def collect(self) -> Iterator[GaugeMetricFamily]:
        counts = None
        with suppress(Unavailable, TimeoutError):
            reading = asyncio.run_coroutine_threadsafe(self._ledger.pending(), self._loop)
            counts = reading.result(_SCRAPE_SECONDS)
        yield GaugeMetricFamily("oraclust_ledger_up", "Whether it can be read.", counts is not None)
        pending = GaugeMetricFamily("oraclust_pending", "Open purchases.", labels=["source"])
        for source, count in (counts or {}).items():
            pending.add_metric([source], count)
        yield pending
