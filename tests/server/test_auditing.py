"""Reading, verifying, erasing from and copying a ledger."""

import threading
from datetime import datetime, timedelta, timezone

import grpc
import pytest

from oraclust import audit
from oraclust.errors import AuditBroken, InvalidInput, NotFound
from oraclust.server import copy_ledger, verify_ledger
from oraclust.tables import write_labels
from oraclust.v1.audit_pb2 import FollowEntriesRequest
from oraclust.v1.audit_pb2_grpc import AuditServiceStub
from tests.books import audited, database
from tests.parts import IDS, NAMES, owning
from tests.web import CountingVendor, buying

OPTIONS = {"max_error": 0.1, "seed": 0}


def fill(owner):
    run = owner.open_run("=run", source="s", max_cost=9)
    run.labels(IDS[:6])
    run.same_cluster([(IDS[0], IDS[1]), (IDS[1], IDS[2])])
    owner.correct("s", IDS[5], "cog")
    owner.open_run("other", source="t", max_cost=9).labels(IDS[1:3])
    return owner.checkpoint()


def rechained(entries):
    previous = audit.GENESIS
    for number, entry in enumerate(entries, 1):
        entry = entry._replace(sequence=number)
        yield entry._replace(hash=(previous := audit.entry_hash(previous, entry[:13])))


TAMPERING = {
    "edited": ("UPDATE entries SET cost_micros = 1 WHERE sequence = 4", "entry 4 does not match"),
    "payload": ("UPDATE entries SET payload = '{}' WHERE sequence = 4", "payload of entry 4"),
    "blanked": ("UPDATE entries SET payload = '', salt = '' WHERE sequence = 4", "entry 4 is gone"),
    "deleted": ("DELETE FROM entries WHERE sequence = 4", "entry 4 is missing"),
    "cut off": ("DELETE FROM entries WHERE sequence > 9", "entry 10 is missing"),
    "cached": ("UPDATE cache SET answer = '\"x\"' WHERE entry = 4", "does not match entry 4"),
    "moved": ("UPDATE cache SET content = 'x' WHERE entry = 4", "does not match entry 4"),
    "invented": ("UPDATE cache SET entry = 99 WHERE entry = 4", "does not match entry 99"),
    "uncached": ("DELETE FROM cache WHERE entry = 4", "entry 4 is gone from the cache"),
    "refunded": ("UPDATE runs SET cost = 0", "totals of the run '=run'"),
    "freshened": ("UPDATE cache SET time = time + 1 WHERE entry = 4", "time is not .* entry 4"),
    "unlisted": ("DELETE FROM corrections", "entry 10 does not agree"),
    "listed": ("UPDATE corrections SET entry = 3", "entry 3 does not agree"),
    "rerouted": ("UPDATE runs SET source = 't'", "'=run' is not on the source"),
    "raised": ("UPDATE budgets SET amount = 1 WHERE owner = '1'", "limits of the run '=run'"),
    "unlimited": ("DELETE FROM budgets WHERE scope = 'source'", "limits of the source 't'"),
    "promoted": ("UPDATE tokens SET roles = '[\"admin\"]'", "the token .* is not as"),
}


def test_tampering_with_a_ledger_shows_live_and_offline(tmp_path, ledger_url):
    with owning(tmp_path, ledger_url) as (_, owner):
        fill(owner)
        owner.create_token("ann", ["audit"])
        owner.set_limits(source="t", max_queries=5)
        head = owner.checkpoint()
        assert owner.verify(head).head == verify_ledger(ledger_url, head).head == head
        for statement, message in TAMPERING.values():
            table = statement.replace("FROM ", "").split()[1]
            with database(ledger_url) as connection:
                connection.exec_driver_sql(f"CREATE TABLE kept AS SELECT * FROM {table}")
                connection.exec_driver_sql(statement)
            for check in owner.verify, lambda: verify_ledger(ledger_url):
                with pytest.raises(AuditBroken, match=message):
                    check()
            with database(ledger_url) as connection:
                for mend in (
                    f"DELETE FROM {table}",
                    f"INSERT INTO {table} SELECT * FROM kept",
                    "DROP TABLE kept",
                ):
                    connection.exec_driver_sql(mend)


@pytest.mark.parametrize("name", ["log.jsonl", "log.csv"])
def test_tampering_with_an_export_shows(tmp_path, name):
    with owning(tmp_path) as (_, owner):
        head, log = fill(owner), list(owner.entries())
    for entries, message in [
        ([*log[:3], log[3]._replace(run="x"), *log[4:]], "entry 4 does not match"),
        ([*log[:3], *log[4:]], "entry 4 is missing"),
        ([*log[:3], log[4], log[3], *log[5:]], "entry 4 is missing"),
        ([*log[:3], log[2]._replace(sequence=4), *log[3:]], "entry 4 does not match"),
        ([*log[:3], log[3]._replace(quantity="x")], "entry 4 cannot be read"),
        (log[:9], "entry 10 is missing"),
        (rechained([*log[:3], *log[4:], log[3]]), "does not match the checkpoint"),
    ]:
        audit.write_export(tmp_path / name, entries)
        with pytest.raises(AuditBroken, match=message):
            audit.verify(audit.read_export(tmp_path / name), head)
    audit.write_export(tmp_path / name, log)
    assert list(audit.read_export(tmp_path / name)) == log
    assert ",=run" not in (tmp_path / name).read_text()


def test_filters_and_totals(tmp_path, ledger_url):
    with owning(tmp_path, ledger_url) as (_, owner):
        fill(owner)
        log = list(owner.entries())

        def numbers(**filters):
            return [entry.sequence for entry in owner.entries(**filters)]

        assert numbers(item=IDS[1]) == [3, 8, 9, 12]
        assert numbers(item=IDS[1], source="s", last=2) == [8, 9]
        assert (
            numbers(item=IDS[1].upper()) == numbers(item="part-00") == numbers(principal="x") == []
        )
        assert numbers(run="other", outcome="bought") == [12, 13]
        east = datetime.fromisoformat(log[9].time).astimezone(timezone(timedelta(hours=2)))
        assert numbers(since=east, until=log[10].time) == [10]
        for bad in [{"outcome": "brought"}, {"since": "today"}, {"colour": "red"}]:
            with pytest.raises(InvalidInput):
                numbers(**bad)
    assert audit.totals(log, ["source"]) == {
        ("s",): audit.Total(10, 8, 0, 160_000),
        ("t",): audit.Total(3, 2, 0, 40_000),
    }


def test_following_yields_each_new_entry_once(tmp_path):
    with owning(tmp_path) as (server, owner), grpc.insecure_channel(server.address) as channel:
        request = FollowEntriesRequest(filter={"outcome": "corrected"})
        stream = AuditServiceStub(channel).FollowEntries(request)
        threading.Timer(0.4, fill, [owner]).start()
        following = owner.entries(outcome="bought", follow=True)
        assert [next(following).sequence for _ in range(10)] == [*range(2, 10), 12, 13]
        assert [entry.sequence for entry in next(stream).entries] == [10]


def test_a_delivered_file_is_traced_to_its_run_and_later_corrections_are_flagged(tmp_path):
    with owning(tmp_path) as (_, owner):
        result = owner.open_run("run", source="s", max_cost=9).recover(**OPTIONS)
        write_labels(file := tmp_path / "labels.csv", IDS, result.labels.tolist(), result.origin)
        assert [later for _, later in owner.verify(labels=file).deliveries] == [[]]
        for source in "st":
            owner.correct(source, IDS[7], "shim")
        owner.correct("t", IDS[7], NAMES[7])
        owner.open_run("twin", source="t", max_cost=9).recover(**OPTIONS)
        (finished, (correction,)), (twin, none) = owner.verify(labels=file).deliveries
        assert (twin.run, none) == ("twin", [])
        assert (finished.run, correction.source, correction.items) == ("run", "s", [IDS[7]])

        file.write_text(file.read_text().replace("bolt", "nut", 1))
        with pytest.raises(AuditBroken, match="not the result of any run"):
            owner.verify(labels=file)


def test_erasing_leaves_no_trace_and_all_still_verifies(tmp_path, ledger_url):
    with owning(tmp_path, ledger_url) as (_, owner):
        fill(owner)
        run = owner.open_run("job", source="s", max_cost=9)
        run.submit(**OPTIONS).result()
        head, costs = owner.checkpoint(), [usage.cost for usage in owner.runs()]
        with pytest.raises(InvalidInput, match="name one"):
            owner.erase(IDS[1])

        assert (owner.erase(IDS[1], source="s").results, owner.erase(IDS[1]).entries) == (1, 1)
        assert owner.erase(IDS[1]).entries == 0
        assert owner.verify(head).erased == 5
        assert [usage.cost for usage in owner.runs()] == costs
        assert run.job().result().ids == IDS[:1] + IDS[2:]
        for file in tmp_path.glob("ledger.db*"):
            assert IDS[1].encode() not in file.read_bytes()
        with database(ledger_url) as connection:
            for table in "entries", "cache", "rounds", "job_labels", "corrections":
                assert IDS[1] not in str(connection.exec_driver_sql(f"SELECT * FROM {table}").all())
        assert run.recover(**OPTIONS).guarantee.max_error <= 0.1
    audited(ledger_url)


def test_erasing_says_so_if_a_reader_keeps_the_text_in_the_file(tmp_path):
    with owning(tmp_path) as (_, owner):
        fill(owner)
        with pytest.raises(NotFound, match="source named 'S'"):
            owner.erase(IDS[0], source="S")
        with database(f"sqlite:///{tmp_path}/oraclust.db") as reader:
            reader.exec_driver_sql("BEGIN")
            reader.exec_driver_sql("SELECT * FROM head").all()
            assert owner.erase(IDS[0]).lingering
        assert not owner.erase(IDS[0]).lingering
        assert all(IDS[0].encode() not in f.read_bytes() for f in tmp_path.glob("oraclust.db*"))


def test_erasing_lists_the_vendors_names_for_the_item(tmp_path):
    def respond(path, body, _):
        return {"replies": [r | {"reference": "job 7"} for r in vendor(path, body)["replies"]]}

    vendor = CountingVendor()
    with buying(tmp_path, respond) as (client, run):
        run.labels(["a"])
        erased = client.erase("a")
    assert (erased.references, erased.keys) == (["job 7"], [*vendor.billed()])


def test_a_copy_in_postgresql_goes_on_where_the_file_ended(tmp_path, postgres_url):
    with owning(tmp_path) as (_, owner):
        fill(owner)
        token, head = owner.create_token("ann", ["audit"]), owner.checkpoint()

    assert copy_ledger(tmp_path / "oraclust.db", postgres_url) == head
    with pytest.raises(InvalidInput, match="already has entries"):
        copy_ledger(tmp_path / "oraclust.db", postgres_url)
    with owning(tmp_path, postgres_url) as (_, owner):
        run = owner.open_run("new", source="s", max_cost=1)
        assert (run.labels([IDS[0], IDS[5]]), run.usage().queries) == ([NAMES[0], "cog"], 0)
        assert [t.id for t in owner.tokens()] == [token.id]
        assert owner.verify(head).head.size == head.size + 3
