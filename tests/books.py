"""The ledger's invariants, checked from outside by plain SQL."""

import json
from contextlib import contextmanager

import sqlalchemy as sa

from oraclust.audit import Entry, verify
from oraclust.server import verify_ledger


@contextmanager
def database(url):
    engine = sa.create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    try:
        with engine.begin() as connection:
            yield connection
    finally:
        engine.dispose()


def audited(url):
    """Check a ledger that no one is writing to, and return its entries."""
    with database(url) as connection:
        log, head, runs, cache, purchases, positions = (
            connection.exec_driver_sql(f"SELECT * FROM {table}").all()
            for table in [
                "entries ORDER BY sequence",
                "head",
                "runs",
                "cache",
                "purchases",
                "positions",
            ]
        )
    entries = [Entry(*row) for row in log]
    assert verify(entries) == verify_ledger(url)
    assert len(entries) == head[0].size
    assert not entries or entries[-1].hash == head[0].hash

    settled = [entry.supersedes for entry in entries if entry.supersedes and entry.run]
    sent = [entry.sequence for entry in entries if entry.outcome == "sent"]
    assert sorted(settled + [purchase.entry for purchase in purchases]) == sent

    for run in runs:
        own = [
            entry for entry in entries if (entry.run, entry.principal) == (run.name, run.principal)
        ]
        held = [purchase for purchase in purchases if purchase.run_id == run.id]
        assert run.queries == sum(e.quantity for e in own if e.outcome in ("bought", "lost"))
        assert run.cached == sum(e.quantity for e in own if e.outcome == "cached")
        assert run.cost == sum(e.cost_micros for e in own)
        assert run.held_queries == sum(entries[purchase.entry - 1].quantity for purchase in held)
        assert run.held_cost == sum(purchase.price for purchase in held)
        assert ends_of_blocks(own) == {p.arm: p.position for p in positions if p.run_id == run.id}

    stored = {r.entry: [json.loads(r.question), r.content, json.loads(r.answer)] for r in cache}
    assert stored == standing_answers(entries)
    return entries


def standing_answers(entries):
    """Return, by entry, the labels and pairs that no later correction has replaced."""
    standing, corrected = {}, set()
    for entry in reversed(entries):
        if entry.outcome in ("bought", "corrected") and entry.payload:
            said = entry.details
            subject = [said["question"], said["content"]]
            key = repr([entry.source, entry.source_version, subject])
            if "answer" in said and "arm" not in said["question"] and key not in corrected:
                standing[entry.sequence] = [*subject, said["answer"]]
            if entry.outcome == "corrected":
                corrected.add(key)
    return standing


def ends_of_blocks(entries):
    """Check that a run's blocks of each arm follow one another, and return where they end."""
    ends = {}
    for entry in entries:
        if "arm" in (block := entry.details.get("question", {})) and not entry.supersedes:
            assert (block["first"], block["count"]) == (ends.get(block["arm"], 0), entry.quantity)
            ends[block["arm"]] = block["first"] + block["count"]
    return ends


def outcomes(url):
    """Check a ledger, and return the outcomes of its entries about questions."""
    return [entry.outcome for entry in audited(url) if entry.request_id]
