"""Files as users save them."""

import csv
import gzip

import duckdb
import numpy as np
import pytest

from oraclust.errors import InvalidInput
from oraclust.tables import read_table, write_labels

CLEAN = "id,x,y,label\n007,1.5,2,NA\n1.50,-3e2,4,\n"


def table(folder, text, name="t.csv"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(folder / name)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (CLEAN, "t.csv"),
        (CLEAN, "T[1]*.CSV"),
        (gzip.compress(CLEAN.encode(), mtime=0), "t.csv.gz"),
        (CLEAN.replace(",", ";"), "t.csv"),
        (CLEAN.replace(",", "\t"), "t.tsv"),
        (CLEAN.replace(",", ", "), "t.csv"),
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), "t.csv"),
        (CLEAN.replace("id,x,y,label", "ID,X,Y,Label"), "t.csv"),
        (CLEAN.replace("NA\n", "NA\n\n,,,\n  \n"), "t.csv"),
        (CLEAN.replace("\n", ",\n"), "t.csv"),
    ],
)
def test_ordinary_forms_read_alike(tmp_path, text, name):
    read = table(tmp_path, text, name)
    assert read.ids("id") == ["007", "1.50"]
    assert read.labels("label") == ["NA", None]
    assert read.numbers(read.features()).tolist() == [[1.5, 2], [-300, 4]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("x,y\n", "no rows"),
        ("x,y\n1,2\n3\n5,6\n", "line 3 .* fewer cells"),
        ("x,y\n1,2\n3,4\n5,6,7\n", "line 4 .* more cells"),
        ("My data\nx,y\n1,2\n", "no title"),
        ("x,y\n1,2\n3,nan\n", "row 1 .* column 'y': 'nan'"),
        ("x,y\n1,2\n-inf,4\n", "row 1 .* column 'x': '-inf'"),
        ("x,y\n1,\n", "row 0 .* column 'y': the cell is empty"),
        ("x,y\n1,tall\n", "row 0 .* column 'y': 'tall'"),
        ("x;y\n1,5;2\n", "column 'x': '1,5'"),
        ("id,label\n1,2\n", "no columns to use"),
        ("x,label,Label\n1,2,2\n", "two columns named .label."),
        ("x,y\n1,é\n".encode("latin-1"), "UTF-8"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, message):
    with pytest.raises(InvalidInput, match=message):
        (read := table(tmp_path, text)).numbers(read.features())


def test_an_empty_label_in_a_lone_column_keeps_its_row(tmp_path):
    assert table(tmp_path, "label\na\n\nb\n").labels("label") == ["a", None, "b"]


def test_a_saved_index_is_no_feature_but_a_column_of_that_name_is(tmp_path):
    assert table(tmp_path, ",x\n0,1\n2,1\n").features() == ["x"]
    assert table(tmp_path, "column0,x\n0.5,1\n2,1\n").features() == ["column0", "x"]


def test_parquet_keeps_its_types(tmp_path):
    (path := tmp_path / "year=2020" / "t.parquet").parent.mkdir()
    rows = "SELECT n AS id, (n / 3)::FLOAT AS x, nullif(n, 1) AS label FROM range(3) AS t(n)"
    duckdb.sql(rows).write_parquet(str(path))
    read = read_table(path)

    assert (read.ids("id"), read.labels("label")) == (["0", "1", "2"], [0, None, 2])
    assert read.numbers(read.features()).dtype == np.float32


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", ">i4", "u1", "?"])
def test_npy(tmp_path, dtype):
    np.save(tmp_path / "t.npy", values := np.eye(3, 12, dtype=dtype))
    read = read_table(tmp_path / "t.npy")
    assert (read.numbers(read.features()) == values).all()


@pytest.mark.parametrize(
    ("values", "message"),
    [([1, 2], "shape"), ([[None]], "allow_pickle"), ([[1, np.nan]], "row 0 .* column '1'")],
)
def test_a_bad_npy_is_named(tmp_path, values, message):
    np.save(tmp_path / "t.npy", np.array(values))
    with pytest.raises(InvalidInput, match=message):
        (read := read_table(tmp_path / "t.npy")).numbers(read.features())


def test_written_text_stays_text(tmp_path):
    plain = ["+", "-1", "-1.5e-3", "@name", "a,b", 'a"b', "a\rb", "007"]
    formulas = ["=1+1", "+SUM(A1)", "-2+3", "@cmd|x", "\t=1"]
    cells = plain + formulas
    write_labels(tmp_path / "out.csv", cells, cells, ["asked"] * len(cells))

    with (tmp_path / "out.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["label"] for row in rows] == plain + [f"'{cell}" for cell in formulas]
    assert all(row["id"] == row["label"] for row in rows)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "out.csv").write_text("old")
    with pytest.raises(ValueError, match="shorter"):
        write_labels(path, ["a", "b"], ["x"], ["asked"])
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_column_of_ids_is_not_passed_over(tmp_path):
    assert table(tmp_path, "id,x\n0,5\n1,6\n").ids(None) == ["0", "1"]
    with pytest.raises(InvalidInput, match="id_column"):
        table(tmp_path, "ID,x\n1,5\n0,6\n").ids(None)


def test_a_rows_digest_depends_on_that_row_alone(tmp_path):
    clean = table(tmp_path, "x,y\n1,2\n").numbers(["x", "y"])
    mixed = table(tmp_path, "x,y\n1,2\n1,\n1,a\n1,b\n").digests(["x", "y"])
    assert mixed[0].tobytes() == clean.tobytes()
    assert len({row.tobytes() for row in mixed}) == 4


def test_empty_rows_within_the_data_are_counted(tmp_path):
    assert table(tmp_path, "x,y\n1,2\n,\n3,4\n,\n,\n").emptied == 1


def test_labels_stored_as_floats_are_integers_with_gaps(tmp_path):
    duckdb.sql("SELECT unnest([2, 'nan'::DOUBLE, NULL, 0.5]) AS label").write_parquet(
        str(tmp_path / "t.parquet")
    )
    assert read_table(tmp_path / "t.parquet").labels("label") == [2, None, None, "0.5"]
