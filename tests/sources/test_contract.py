"""The exported contract, on every source. Label Studio's is in tests/services."""

from contextlib import suppress
from queue import Empty, SimpleQueue

import numpy as np
import pytest

from examples import vendor
from oraclust.cli._keyboard import Keyboard
from oraclust.server.sources import Answer, Source
from oraclust.tables import read_table
from oraclust.testing import Example, SourceContract
from tests import web
from tests.books import database


class TestFile(SourceContract):
    @pytest.fixture(params=[False, True], ids=["labels", "pairs only"])
    def example(self, request, tmp_path):
        (path := tmp_path / "labels.csv").write_text("id,label\na,x\nb,y\nc,x\n")
        settings = {"kind": "file", "path": str(path), "id_column": "id", "label_column": "label"}
        return Example(settings | {"pairs_only": request.param}, {"a": "x", "b": "y", "c": "x"})


class TestBandit(SourceContract):
    @pytest.fixture
    def example(self, tmp_path):
        np.save(path := tmp_path / "means.npy", means := [[0.0, 1.0], [2.0, 3.0], [0.0, 1.0]])
        settings = {"kind": "bandit", "means": str(path), "sigma": 0}
        return Example(settings, dict(zip("012", means, strict=True)))


class TestSql(SourceContract):
    @pytest.fixture
    def example(self, ledger_url):
        with database(ledger_url) as connection:
            connection.exec_driver_sql("CREATE TABLE things (id INTEGER, sort INTEGER)")
            connection.exec_driver_sql("INSERT INTO things VALUES (1, 7), (2, 8), (3, 7)")
        columns = {"table": "things", "id_column": "id", "label_column": "sort"}
        return Example({"kind": "sql", "url": ledger_url, **columns}, {"1": 7, "2": 8, "3": 7})


class TestHttp(SourceContract):
    @pytest.fixture(params=[0, 0.2], ids=["at once", "later"])
    def example(self, request, tmp_path):
        with web.running(vendor.server(vendor.Vendor(":memory:", request.param), 0)) as url:
            yield Example(web.http_settings(tmp_path, url), web.TICKETS)


class TestLlm(SourceContract):
    @pytest.fixture
    def example(self, tmp_path):
        with web.serving(web.chat) as url:
            yield Example(web.llm_settings(tmp_path, url), web.TICKETS)


class TestKeyboard(SourceContract):
    @pytest.fixture
    def example(self, tmp_path):
        table, requests = read_table(web.tickets(tmp_path)["items"]), SimpleQueue()

        def keyboard():
            source = Keyboard(table, "id", ["text"])
            source.requests = requests
            return source

        def work():
            with suppress(Empty):
                question, reply = requests.get_nowait()
                labels = [web.TICKETS[item] for item in question]
                reply.set_result(Answer(labels[0] == labels[1] if labels[1:] else labels[0]))

        return Example(keyboard, web.TICKETS, work)


def test_the_contract_catches_a_source_that_invents_purchases():
    class Careless(Source):
        version = "1"

        async def ask(self, questions):
            return dict.fromkeys(questions, Answer("x"))

        look_up = ask

    with pytest.raises(AssertionError):
        SourceContract().test_it_does_not_know_a_key_that_it_never_got(Example(Careless, {}))
