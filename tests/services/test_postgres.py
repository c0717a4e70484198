"""The `sql` source on a large table."""

import time

from oraclust.recovery import HullMargin
from tests.books import database
from tests.web import opened

ROWS = """CREATE TABLE things AS
    SELECT id, mod(id, 3) AS sort, 10 * mod(id, 3) + sin(id) AS x, cos(2.5 * id)::float AS y
    FROM generate_series(1, 1000000) id"""


def test_a_recovery_on_a_million_rows(tmp_path, postgres_url):
    with database(postgres_url) as connection:
        connection.exec_driver_sql(ROWS)
        connection.exec_driver_sql("CREATE INDEX ON things (id)")
    columns = {"id_column": "id", "label_column": "sort", "features": ["x", "y"]}
    settings = {"kind": "sql", "url": postgres_url, "table": "things", **columns}

    with opened(tmp_path, settings) as (_, run):
        start = time.monotonic()
        result = run.recover(assume=HullMargin(0.5), seed=0)

    print(f"\n{result.usage} in {time.monotonic() - start:.1f} s")
    assert result.labels.tolist() == [n % 3 for n in range(1, 1_000_001)]
    assert result.usage.queries < 400
