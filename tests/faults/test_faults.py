"""Many clients buy from a vendor while things break. FAULTS sets how many, and SEED which."""

import json
import os
import random
import resource
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import pytest

from oraclust.client import connect
from tests import postgres
from tests.books import audited
from tests.faults.balancer import Balancer
from tests.faults.customer import ITEMS, RUN_LIMIT
from tests.processes import free_address
from tests.web import LABELS, CountingVendor, configure, http_settings, serving

FAULTS, SEED = int(os.environ.get("FAULTS", 14)), int(os.environ.get("SEED", 0))
SECRET, CLIENTS, THRIFTY_LIMIT = "x" * 32, 6, 10 * FAULTS
PAST_THE_LEASE = 17


class Site:
    """Servers behind a balancer, with their clients. Each public method is a fault."""

    def __init__(self, oraclust, cluster):
        self._oraclust, self._cluster, self.rng = oraclust, cluster, random.Random(SEED)
        self.addresses = [free_address() for _ in range(2 if cluster else 1)]
        self.balancer, self.clients, self._paused = Balancer(self.addresses), [], {}
        self.servers = [self._server(address) for address in self.addresses]

    def kill_a_server(self):
        if (at := self._awake()) is not None:
            self.servers[at].kill()
            self.servers[at].wait()
            self.servers[at] = self._server(self.addresses[at])

    def kill_a_client(self):
        with self.clients.pop(self.rng.randrange(CLIENTS)) as victim:
            victim.kill()
        self.hire(victim.args[-2])

    def drop_connections(self):
        self.balancer.drop()

    def fill_the_disk(self):
        """No file can be written past its first byte."""
        victims = self._cluster.processes() if self._cluster else [self.servers[0].pid]
        for size in (1, resource.RLIM_INFINITY):
            for pid in victims:
                with suppress(FileNotFoundError):
                    self._limit(pid, size)
            time.sleep(0.5 * (size == 1))
        if self._cluster:  # which stops when it cannot write its log
            self.restart_the_database()

    def restart_the_database(self):
        self._cluster.crash()
        self._cluster.start()

    def pause_a_server(self):
        if not self._paused:
            self.servers[at := self._awake()].send_signal(signal.SIGSTOP)
            self._paused[at] = time.monotonic() + PAST_THE_LEASE

    def wake(self, *, waiting):
        for at, until in list(self._paused.items()):
            time.sleep(max(0, until - time.monotonic()) * waiting)
            if time.monotonic() >= until:
                self.servers[at].send_signal(signal.SIGCONT)
                del self._paused[at]

    def hire(self, token):
        command = [sys.executable, "-m", "tests.faults.customer", self.balancer.address, token]
        place = {"cwd": self._oraclust.folder, "env": self._oraclust.environment}
        self.clients.append(subprocess.Popen([*command, str(self.rng.random())], **place))

    def close(self):
        for client in self.clients:
            with client:
                client.kill()
        self.balancer.close()

    def _awake(self):
        awake = [at for at in range(len(self.servers)) if at not in self._paused]
        return self.rng.choice(awake) if awake else None

    def _limit(self, pid, size):
        # As that process's own user, since root may lack the capability.
        owner, limit = Path(f"/proc/{pid}").stat(), "unlimited" if size < 0 else size
        command = ["prlimit", f"--pid={pid}", f"--fsize={limit}:"]
        subprocess.run(command, user=owner.st_uid, group=owner.st_gid, capture_output=True)

    def _server(self, address):
        self._oraclust.environment["ORACLUST_LISTEN"] = address
        return self._oraclust.serve()[0]


def schedule(rng, replicated):
    """Return the faults. Each kind comes at least once, and the long pause seldom."""
    kinds = ["kill_a_server", "kill_a_client", "drop_connections", "fill_the_disk"]
    kinds += ["restart_the_database"] * replicated
    faults = [*kinds, *rng.choices(kinds, k=FAULTS - len(kinds))]
    rng.shuffle(faults)
    for at in range(1, FAULTS, 40):
        faults.insert(at, "pause_a_server")
    return faults


@pytest.mark.parametrize("replicated", [False, True], ids=["sqlite", "two replicas"])
def test_every_promise_holds(oraclust, tmp_path, replicated):
    truth = {str(n): LABELS[n % 3] for n in range(ITEMS)}
    with ExitStack() as stack:
        cluster = stack.enter_context(postgres.started()) if replicated else None
        ledger = cluster.new_database() if cluster else f"sqlite:///{tmp_path}/oraclust.db"
        url = stack.enter_context(serving(vendor := CountingVendor(delay=0.2)))
        configure(
            tmp_path,
            http_settings(tmp_path, url, truth, batch_size=3),
            None,
            ledger=ledger,
            admin_token=SECRET,
        )
        site = stack.enter_context(closing(Site(oraclust, cluster)))
        admin = stack.enter_context(connect(site.addresses[0], token=SECRET))
        admin.set_limits(principal="thrifty", max_queries=THRIFTY_LIMIT)
        tokens = [admin.create_token(name, ["query"]).secret for name in ("thrifty", "a", "b")]
        for n in range(CLIENTS):
            site.hire(tokens[n % 3])

        (delivered := tmp_path / "delivered").touch()
        for fault in (faults := schedule(site.rng, replicated)):
            site.wake(waiting=not replicated)
            size = delivered.stat().st_size
            while delivered.stat().st_size == size:  # so that each fault meets work under way
                time.sleep(0.01)
                site.wake(waiting=False)
            time.sleep(site.rng.uniform(0, 0.3))
            getattr(site, fault)()
        site.wake(waiting=True)
        assert [client.poll() for client in site.clients] == [None] * CLIENTS
        site.close()
        while any(usage.held_queries for usage in admin.runs(principal="*")):
            time.sleep(0.2)
        for server in site.servers:
            server.terminate()
        assert [server.wait() for server in site.servers] == [0] * len(site.servers)
        entries = audited(ledger)  # the chain, and usage against the log

    print(f"\n{len(faults)} faults: {dict(Counter(entry.outcome for entry in entries))}")
    check_budgets(entries)
    bought = [entry for entry in entries if entry.outcome == "bought"]
    assert len({entry.items[0] for entry in bought}) == len(bought)
    assert vendor.billed() == {
        entries[e.supersedes - 1].details["key"] for e in entries if e.cost_micros
    }
    given = {(e.run, *e.items, e.details["answer"]) for e in entries if "answer" in e.details}
    for run, got in map(json.loads, delivered.read_text().splitlines()):
        assert {(run, item, label) for item, label in got.items()} <= given
        assert got.items() <= truth.items()


def check_budgets(entries):
    """At no point in the log has a run, or the thrifty principal, committed more than its limit."""
    committed = Counter()
    for entry in entries:
        for account in (entry.principal, (entry.principal, entry.run)):
            committed[account] += {"sent": 1, "voided": -1}.get(entry.outcome, 0)
        assert committed[entry.principal, entry.run] <= RUN_LIMIT
        assert committed["thrifty"] <= THRIFTY_LIMIT
