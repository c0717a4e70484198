"""Replacing and withdrawing answers, and what recoveries make of it."""

import json

import numpy as np
import pytest

from oraclust.client import connect
from oraclust.errors import InvalidInput, NotFound
from oraclust.recovery import datasets
from oraclust.server import serve_in_background
from tests.books import audited

X, TRUTH = datasets.ellipsoids(1000, seed=0)
OPTIONS = {"max_error": 0.05, "seed": 0}


@pytest.fixture
def client(tmp_path, ledger_url):
    np.save(path := tmp_path / "table.npy", np.c_[X, TRUTH])
    source = {"kind": "file", "path": str(path), "label_column": "2"}
    config = {"ledger": ledger_url, "sources": {"s": source}}
    with serve_in_background(config) as server, connect(server.address) as client:
        yield client
    audited(ledger_url)


def test_a_correction_is_a_new_entry_that_every_run_sees(client):
    run = client.open_run("run", source="s")
    run.labels([5])
    for _ in range(2):
        client.correct("s", 5, "99", reason="a slip")
    bought, corrected = client.entries(last=2)

    assert (corrected.outcome, corrected.supersedes) == ("corrected", bought.sequence)
    assert (corrected.details["answer"], corrected.details["reason"]) == (99, "a slip")
    assert run.labels([5]) == client.open_run("other", source="s").labels([5]) == [99]

    client.withdraw("s", 5)
    assert run.labels([5]) == [TRUTH[5]]
    assert run.usage().queries == 2


def test_pairs_and_cannot_say(client):
    run = client.open_run("run", source="s")
    client.correct("s", (2, 1), True)
    client.correct("s", 3, None)
    assert (run.same_cluster([(1, 2)]), run.labels([3]), run.usage().queries) == ([True], [None], 0)


def test_bad_corrections_change_nothing(client):
    client.open_run("run", source="s").labels([5])
    before = list(client.entries())
    for about, answer, message in [
        ("nobody", 1, "unknown id"),
        (5, "cat", "labels are like"),
        (5, 0.5, "an answer is"),
        ((5, 6), "cat", "true or false"),
    ]:
        with pytest.raises(InvalidInput, match=message):
            client.correct("s", about, answer)
    with pytest.raises(NotFound, match="no answer about 6"):
        client.withdraw("s", 6)
    assert list(client.entries()) == before


@pytest.mark.parametrize("name", ["run", "another"])
def test_the_next_recovery_uses_it_with_a_fresh_check(client, name):
    first = client.open_run("run", source="s").recover(**OPTIONS)
    client.correct("s", row := next(iter(first.answers)), 99)

    run = client.open_run(name, source="s")
    second, third = run.recover(**OPTIONS), run.recover(**OPTIONS)

    assert second.labels[row] == 99
    assert second.guarantee.max_error <= 0.05
    assert len(second.answers.keys() - first.answers.keys()) >= 30  # its size is random, about 55
    assert (third.labels.tolist(), third.usage) == (second.labels.tolist(), second.usage)
    asked = [json.dumps(e.details["question"]) for e in client.entries() if e.outcome == "bought"]
    assert len(asked) == len(set(asked))


def test_a_correction_elsewhere_leaves_a_recovery_as_it_was(client):
    run = client.open_run("run", source="s")
    first = run.recover(X[:500], ids=range(500), **OPTIONS)
    client.correct("s", 700, 99)
    assert run.recover(X[:500], ids=range(500), **OPTIONS).usage == first.usage


def test_withdrawing_the_last_answer_of_an_unfinished_recovery_costs_only_that_answer(client):
    run = client.open_run("run", source="s")
    with pytest.raises(KeyboardInterrupt):
        run.recover(**OPTIONS, on_progress=interrupt_in_round(3))
    (last,) = client.entries(last=1)
    client.withdraw("s", last.details["question"]["label"])

    result = run.recover(**OPTIONS)
    assert result.seed == 0
    assert result.usage.queries == len(result.answers) + 1


def interrupt_in_round(number):
    def on_progress(progress):
        if progress.rounds == number:
            raise KeyboardInterrupt

    return on_progress


def test_a_number_is_refused_until_the_type_of_the_sources_labels_is_known(client):
    with pytest.raises(InvalidInput, match="may or may not be text"):
        client.correct("s", 5, "1")


def test_a_recovery_that_a_correction_has_overtaken_cannot_join_the_new_one(client):
    run, newer = client.open_run("run", source="s"), []

    def overtake(progress):
        if progress.rounds == 2:
            first = next(e for e in client.entries() if e.outcome == "bought")
            client.correct("s", first.details["question"]["label"], 99)
            newer.append(run.recover(**OPTIONS))

    with pytest.raises(InvalidInput, match="started again"):
        run.recover(**OPTIONS, on_progress=overtake)
    assert run.recover(**OPTIONS).usage == newer[0].usage
