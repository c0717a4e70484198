"""The `llm` source on a real model: set LLM_URL and LLM_MODEL, and BANKING77 to that set's CSV."""

import csv
import os
from decimal import Decimal

import pytest

from oraclust.server import check_sources
from tests.books import audited
from tests.web import ledger_in, opened

TOPICS = ["card_arrival", "exchange_rate", "change_pin", "terminate_account"]


@pytest.mark.skipif("LLM_URL" not in os.environ, reason="LLM_URL is not set")
def test_it_labels_some_of_banking77_within_the_price_that_was_held(tmp_path):
    with open(os.environ["BANKING77"], newline="") as file:  # noqa: PTH123
        rows = list(csv.DictReader(file))
    ids = [
        n for topic in TOPICS for n in [n for n, r in enumerate(rows) if r["label"] == topic][:15]
    ]
    settings = {
        "kind": "llm",
        "url": os.environ["LLM_URL"],
        "model": os.environ["LLM_MODEL"],
        "items": os.environ["BANKING77"],
        "show": ["text"],
        "labels": TOPICS,
        "prompt": "A bank's customer wrote {text}. What is it about?",
        "max_output_tokens": 30,
        "input_price": "0.15",
        "output_price": "0.60",
        "options": {"temperature": 0},
        "max_concurrent": 2,
    }
    assert check_sources({"sources": {"s": settings}})[0].ready

    with opened(tmp_path, settings) as (client, run):
        labels, (same,) = run.labels(ids), run.same_cluster([ids[:2]])
        usage, price = run.usage(), client.source("s").price

    right = sum(label == rows[n]["label"] for label, n in zip(labels, ids, strict=True))
    print(f"\n{right} of {len(ids)} agree with the data set; {usage.cost} paid, {price} held each")
    assert set(labels) <= set(TOPICS)
    assert isinstance(same, bool)
    assert Decimal(0) < usage.cost < price * usage.queries
    assert sum(entry.cost for entry in audited(ledger_in(tmp_path))) == usage.cost
