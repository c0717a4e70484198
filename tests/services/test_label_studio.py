"""The `label-studio` source, against a real Label Studio."""

import base64
import csv
import json
import secrets
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from oraclust.errors import InvalidInput, SourceFailed
from oraclust.recovery import datasets
from oraclust.server import check_sources, open_source
from oraclust.testing import Example, SourceContract
from tests.books import audited
from tests.processes import free_address
from tests.services.studio import TOKEN, started
from tests.web import LABELS, TICKETS, configure, ledger_in, opened, tickets

OWN_FORM = """<View><Text name="text" value="$text"/><Choices name="topic" toName="text">
    <Choice value="billing"/><Choice value="outage"/><Choice value="other"/></Choices></View>"""


@pytest.fixture(scope="session")
def studio(tmp_path_factory):
    with started(tmp_path_factory.mktemp("studio")) as studio:
        yield studio


@pytest.fixture(scope="session")
def personal_token(studio):
    return studio.call("POST", "/api/token/")["token"]


@pytest.fixture
def title():
    return f"test {secrets.token_hex(4)}"


@pytest.fixture
def settings(studio, title, tmp_path):
    own = {"kind": "label-studio", "url": studio.url, "token": TOKEN, "project": title}
    return tickets(tmp_path) | own | {"price": "0.10", "poll_every": 0.2}


def asked(studio, title, run, ids):
    """Return the future labels of `ids`, once each has its task, and those tasks."""
    pool = ThreadPoolExecutor(1)
    labels = pool.submit(run.labels, ids)
    pool.shutdown(wait=False)
    while len(tasks := studio.tasks(title)) < len(ids):
        assert not labels.done(), labels.result()
    return labels, sorted(tasks, key=lambda task: task["id"])


class TestContract(SourceContract):
    @pytest.fixture(params=["legacy token", "personal access token"])
    def example(self, request, studio, title, settings, personal_token):
        token = TOKEN if request.param == "legacy token" else personal_token
        return Example(settings | {"token": token}, TICKETS, lambda: studio.work(title))


def test_a_recovery_survives_sigkill_with_one_task_for_each_question(
    oraclust, tmp_path, studio, title, settings
):
    X, truth = datasets.ellipsoids(2000, k=3, seed=0)
    rows = [(n, f"ticket {n} is about {LABELS[truth[n]]}", *X[n]) for n in range(len(X))]
    with (tmp_path / "tickets.csv").open("w") as file:
        csv.writer(file).writerows([["id", "text", "x", "y"], *rows])
    configure(tmp_path, settings, address := free_address())
    command = f"recover --server {address} --source s --max-cost 100 --max-error 0.02 --seed 0"

    server, kills = oraclust.serve()[0], 0
    client = oraclust.start(*command.split(), "-o", "labels.csv", "--json")
    log = tmp_path / "server.log"
    while client.poll() is None:
        rounds = log.read_text().count('"Batch"')
        if studio.work(title, most=20) and kills < 8:
            # Either with tasks pending, or while the next round is being imported.
            deadline = time.monotonic() + 2
            while log.read_text().count('"Batch"') == rounds and time.monotonic() < deadline:
                time.sleep(0.01)
            time.sleep(0.05 * kills)
            server.kill()
            server.wait()
            server, kills = oraclust.serve()[0], kills + 1
    summary = json.loads(client.communicate()[0])
    server.terminate()
    server.wait()

    with (tmp_path / "labels.csv").open() as file:
        wrong = sum(
            r["label"] != LABELS[t] for r, t in zip(csv.DictReader(file), truth, strict=True)
        )
    texts = sorted(task["data"]["text"] for task in studio.tasks(title))
    bought = [e.details for e in audited(ledger_in(tmp_path)) if e.outcome == "bought"]
    print(f"\n{kills} kills, {summary['queries']} queries, {len(texts)} tasks, {wrong} wrong")
    assert (client.returncode, kills) == (0, 8)
    assert texts == sorted(rows[int(said["question"]["label"])][1] for said in bought)
    assert len(set(texts)) == len(texts) == summary["queries"]
    assert wrong <= 40


def test_the_majority_wins_and_a_tie_or_skips_are_cannot_say(tmp_path, studio, title, settings):
    ballots = [["other", "billing", "billing"], ["other", "outage", None], [None] * 3]
    with opened(tmp_path, settings | {"votes": 3}) as (_, run):
        labels, tasks = asked(studio, title, run, ["a", "b", "c"])
        for votes in zip(*ballots, strict=True):
            time.sleep(1)
            assert not labels.done()
            for task, vote in zip(tasks, votes, strict=True):
                studio.annotate(task, vote)
        assert labels.result() == ["billing", None, None]
    assert tasks[0]["data"].keys() == {"text", "oraclust_key"}


def test_a_project_is_adopted_if_it_fits(tmp_path, studio, title, settings):
    project = studio.call("POST", "/api/projects/", json={"title": title, "label_config": OWN_FORM})
    studio.call("POST", f"/api/projects/{project['id']}/import", json=[{"text": "not ours"}])
    sources = {
        "by title": settings,
        "by id": settings | {"project": project["id"]},
        "new": settings | {"project": "not yet made"},
        "other labels": settings | {"labels": ["yes", "no"]},
        "other column": settings | {"show": ["private"]},
        "more votes": settings | {"votes": 2},
        "wrong token": settings | {"token": "s3cret"},
    }
    findings = check_sources({"sources": sources})
    assert [finding.ready for finding in findings] == [True] * 3 + [False] * 4
    assert "s3cret" not in str(findings)
    assert not studio.projects("not yet made")

    with opened(tmp_path, settings) as (_, run):
        labels, _ = asked(studio, title, run, ["a", "b"])
        while len(tasks := sorted(studio.tasks(title), key=lambda task: task["id"])) < 3:
            time.sleep(0.1)
        studio.annotate(tasks[1], "outage", control="topic")
        studio.annotate(tasks[2], "spam", control="topic")
        with pytest.raises(SourceFailed, match="must be one of"):
            labels.result()
        assert run.labels(["a"]) == ["outage"]


def test_cancelling_deletes_only_our_unannotated_tasks(tmp_path, studio, title, settings):
    with opened(tmp_path, settings | {"poll_every": "1h"}) as (client, run):
        labels, tasks = asked(studio, title, run, ["a", "b", "c"])
        studio.annotate(tasks[0], "billing")
        assert client.cancel("run") == (2, 1, 0)
        assert isinstance(labels.exception(), SourceFailed)
    assert [task["id"] for task in studio.tasks(title)] == [tasks[0]["id"]]


def test_images_are_sent_along_but_no_other_file(tmp_path, studio, title, settings):
    (tmp_path / "dot.png").write_bytes(picture := b"\x89PNG\r\n")
    settings |= {"show": ["photo", "the note"], "images": ["photo"], "labels": ["<b>", "a & b"]}
    (tmp_path / "tickets.csv").write_text("id,photo,the note\na,tickets.csv,hello\n")
    with pytest.raises(InvalidInput, match="no image file"):
        open_source(settings)

    (tmp_path / "tickets.csv").write_text("id,photo,the note\na,dot.png,hello\n")
    with opened(tmp_path, settings) as (_, run):
        labels, (task,) = asked(studio, title, run, ["a"])
        studio.annotate(task, "a & b")
        assert labels.result() == ["a & b"]
    assert task["data"]["photo"] == f"data:image/png;base64,{base64.b64encode(picture).decode()}"
