"""The `sql` source, on SQLite and on PostgreSQL."""

import time

import pytest

from oraclust.errors import InvalidInput, SourceFailed
from oraclust.recovery import HullMargin
from oraclust.server import check_sources, open_source
from tests.books import database
from tests.processes import free_address
from tests.web import opened

TABLE = {"kind": "sql", "table": "things", "id_column": "id", "label_column": "sort"}
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"


def execute(url, *statements):
    with database(url) as connection:
        results = [connection.exec_driver_sql(statement) for statement in statements]
        return results[-1].all() if results[-1].returns_rows else None


@pytest.fixture
def url(ledger_url):
    execute(
        ledger_url,
        "CREATE TABLE things (id INTEGER, sort TEXT, x REAL)",
        "INSERT INTO things VALUES (10, 'a', 1), (2, 'b', 2), (3, NULL, 3), (4, '007', 4)",
    )
    return ledger_url


def test_a_missing_or_repeated_row_fails_alone_and_null_is_cannot_say(tmp_path, url):
    execute(url, "INSERT INTO things VALUES (5, 'a', 5), (5, 'b', 5)")
    with opened(tmp_path, TABLE | {"url": url}) as (_, run):
        for bad in ["9", "abc", "02", "1' OR '1'='1", "9" * 30, "\0"]:
            with pytest.raises(SourceFailed, match="no rows for the id"):
                run.labels(["10", bad, "3", "4"])
        with pytest.raises(SourceFailed, match="2 rows for the id '5'"):
            run.labels(["5"])
        assert run.usage().queries == 3
        assert run.labels(["10", "3", "4"]) == ["a", None, "007"]
        execute(url, "INSERT INTO things VALUES (9, 'new', 9)")
        assert run.labels(["9"]) == ["new"]


@pytest.mark.parametrize(
    ("cache_for", "first", "later"), [(None, "b", "b"), (1, "a", "b"), ("7d", "a", "a")]
)
def test_other_runs_get_an_answer_only_for_cache_for(tmp_path, url, cache_for, first, later):
    with opened(tmp_path, TABLE | {"url": url, "cache_for": cache_for}) as (client, run):
        others = [client.open_run(name, source="s") for name in "xy"]
        assert run.labels(["10"]) == ["a"]
        execute(url, "UPDATE things SET sort = 'b'")
        assert others[0].labels(["10"]) == [first]
        time.sleep(cache_for == 1)
        assert others[1].labels(["10"]) == [later]
        assert run.labels(["10"]) == ["a"]


@pytest.mark.parametrize("ids", [" :ids", "( :ids )"])
def test_queries_give_labels_and_points(tmp_path, url, ids):
    settings = {
        "kind": "sql",
        "url": url,
        "query": f"SELECT id, upper(sort) FROM things WHERE id + 0 IN{ids} AND sort NOT LIKE 'z%'",
        "points_query": "SELECT id, x, 2 * x AS y FROM things",
    }
    with opened(tmp_path, settings) as (client, run):
        assert run.labels(["10"]) == ["A"]
        ids, features, values, _ = client.points("s")
    assert (ids, features) == (["2", "3", "4", "10"], ["x", "y"])
    assert values.tolist() == [[2, 4], [3, 6], [4, 8], [1, 2]]


def test_a_recovery_refuses_an_unknown_id_and_under_a_margin_a_null(tmp_path, url):
    execute(url, "UPDATE things SET x = NULL WHERE id = 4")
    with opened(tmp_path, TABLE | {"url": url, "features": ["x"]}) as (_, run):
        with pytest.raises(InvalidInput, match="unknown id '77'"):
            run.recover([[0], [1]], ids=[2, 77])
        with pytest.raises(InvalidInput, match=r"missing in row .*, column 'x'"):
            run.recover(assume=HullMargin(1))
        assert run.usage().queries == 0


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("DELETE FROM things WHERE id IN :ids RETURNING id, sort", "read.?only"),
        (f"SELECT id, ({ENDLESS}) FROM things WHERE id IN :ids", "timeout|more than 0.2 s"),
        ("SELECT id, sort, x FROM things WHERE id IN :ids", "two columns"),
        ("SELECT id, srot FROM things WHERE id IN :ids", "srot"),
    ],
)
def test_a_query_that_writes_or_hangs_or_is_wrong_fails(tmp_path, url, query, message):
    settings = {"kind": "sql", "url": url, "query": query, "timeout": 0.2, "price": 1}
    with opened(tmp_path, settings) as (_, run):
        with pytest.raises(SourceFailed, match=message):
            run.labels(["2"])
        assert run.usage().cost == 0
    assert execute(url, "SELECT count(*) FROM things") == [(4,)]


def test_the_check_finds_faults_and_keeps_the_password(tmp_path, url):
    sources = {
        "good": TABLE | {"url": url, "features": ["x"]},
        "misspelt": TABLE | {"url": url, "label_column": "Srot x"},
        "down": TABLE | {"url": f"postgresql://me:s3cret@{free_address()}/db"},
        "mangled": TABLE | {"url": "postgresql://me:a@s3cret@127.0.0.1/db"},
        "absent": TABLE | {"url": f"sqlite:///{tmp_path}/absent.db"},
        "unset": TABLE | {"url": "${NO_SUCH_VARIABLE}"},
    }
    findings = check_sources({"sources": sources})
    assert [finding.source for finding in findings if finding.ready] == ["good"]
    assert "s3cret" not in str(findings)
    assert not (tmp_path / "absent.db").exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kind": "sql"}, "either table or query"),
        ({"kind": "sql", "table": "t"}, "needs id_column"),
        ({"kind": "sql", "query": "SELECT id, sort FROM things"}, "IN :ids"),
        (TABLE | {"features": ["Sort"]}, "no features"),
        (TABLE | {"url": "nonsense"}, "url must be like"),
        (TABLE | {"url": "oracle://127.0.0.1/db"}, "no driver"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InvalidInput, match=message):
        open_source({"url": "sqlite://"} | settings)
