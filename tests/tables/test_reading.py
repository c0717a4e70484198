"""Files as users save them."""

import gzip

import duckdb
import numpy as np
import pytest
from xlsxwriter import Workbook

from oraclust.errors import InvalidInput
from oraclust.tables import choose_features, read_features, read_finite, read_table, row_digests

CLEAN = "id,x,y,label\n007,1.5,2,NA\n1.50,-3e2,4,\n"


def table(folder, text, name="t.csv"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(folder / name)


def numbers(read):
    return read_finite(read, choose_features(read).columns)


def features(read):
    return read_features(read, choose_features(read).columns)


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
        (CLEAN.replace("\n", "\r\n", 2), "t.csv"),
        (f"Parts, by size\n\n{CLEAN}", "t.csv"),
        (f'"Parts\nby size",,,\n,,,\n{CLEAN}', "t.csv"),
        ("sep=;\nid;x;y;label\n007;1,5;2;NA\n1.50;-300;4;\n", "t.csv"),
        (
            gzip.compress(
                b'{"id":"007","x":1.5,"y":2,"label":"NA"}\n{"id":"1.50","x":-300,"y":4}', mtime=0
            ),
            "t.jsonl.gz",
        ),
        (CLEAN.replace("x,y", "2019,2020"), "t.csv"),
        (CLEAN.replace("1.5,", '"1,5",'), "t.csv"),
        ('{"id":"007","x":1.5,"y":2,"label":"NA"}\n\n{"y":4,"id":"1.50","x":-3e2}', "t.jsonl"),
        ('id,v,label\n007,"[1.5, 2]",NA\n1.50,"[-3e2,4]",\n', "t.csv"),
    ],
)
def test_ordinary_forms_read_alike(tmp_path, text, name):
    read = table(tmp_path, text, name)
    assert read.ids("id") == ["007", "1.50"]
    assert read.labels("label") == ["NA", None]
    assert numbers(read).tolist() == [[1.5, 2], [-300, 4]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("x,y\n", "no rows"),
        ("x,y\n1,2\n3\n5,6\n", "line 3 .* fewer cells"),
        ("x,y\n1,2\n3,4\n5,6,7\n", "line 4 .* more cells"),
        ("My data\n5,2\n3,4\n", "line 2: the table starts with numbers"),
        ("x,y\n1,2\n3,nan\n", "row 1 .* column 'y': the number is missing"),
        ("x,y\n1,2\n-inf,4\n", "row 1 .* column 'x': the number is infinite"),
        ("x,y\n1,2\n1,tall\n", "row 1 .* column 'y': 'tall'"),
        ("x,y\n1,2%\n1,3%\n", "row 0 .* column 'y': '2%'"),
        ("x\n1\n\uff12\n3\n", "row 1 .* not a plain number"),
        ("x;y;z\n1,5;1.125;.5\n", "'1.125' may have three decimals"),
        ('x\tnote\n1\t"open\n2\tplain\n3\tpipe 12"\n', "quote that runs over"),
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n", "starts with numbers"),
        ("x;y\n950;1\n1.200;1\n", "'1.200' may have three decimals"),
        ("x,y\n" + "1,2\n1,3\n2,3\nx,y\n" * 4, "only one line of names"),
        ("id,x\n" + "a,1\n" * 5 + "Average,1\n", "last row"),
        ("e\n[0.1 0.2]\n[0.3 0.4]\n", "'e' is free text"),
        ("1,2,4,5,9,11,20,21\n" * 3, "starts with numbers"),
        ("x,y\n1,a\n2,a\n", "text in the column 'y'"),
        ("x;y\n1,500;2\n", "'1,500' may have three decimals"),
        ("x,y\n" + "1,2\n" * 5 + "5,10\n", "last row .* totals"),
        ("id,x,y\n" + "a,1,2\n" * 5 + "Source: us,,\n", "last row .* a note"),
        ('v\n"[1,2]"\n[3]\n', "row 1 .* has 1 numbers, and others 2"),
        ("text\nup\ndown\n", "'text' is free text"),
        ("id,label\n1,2\n", "no columns to use"),
        ("x,label,Label\n1,2,2\n", "two columns named .label."),
        ("x,y\n1,é\n".encode("latin-1"), "UTF-8"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, message):
    with pytest.raises(InvalidInput, match=message):
        numbers(table(tmp_path, text))


def test_an_empty_label_in_a_lone_column_keeps_its_row(tmp_path):
    assert table(tmp_path, "label\na\n\nb\n").labels("label") == ["a", None, "b"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x;y\n1.234;0,5\n987;1.234,5\n", [[1234, 0.5], [987, 1234.5]]),
        ('x,y\n"1,234",0.5\n987,"1,234.5"\n', [[1234, 0.5], [987, 1234.5]]),
        ("x;y\n1,234;0,5\n−987;1 234,5\n", [[1.234, 0.5], [-987, 1234.5]]),
        ("x, cm;y, cm\n1,5;2,5\n3,5;4,5\n", [[1.5, 2.5], [3.5, 4.5]]),
    ],
)
def test_other_columns_decide_what_a_mark_means(tmp_path, text, expected):
    assert numbers(table(tmp_path, text)).tolist() == expected


def test_a_column_that_numbers_the_rows_is_a_feature_only_by_name(tmp_path):
    assert choose_features(table(tmp_path, ",x\n0,1\n2,1\n")) == (["x"], ["column0"])
    assert choose_features(table(tmp_path, "column0,x\n0.5,1\n2,1\n")) == (["column0", "x"], [])
    read = table(
        tmp_path, "ticket,x\n" + "".join(f"{100 + 3 * n % 10},{n * n}\n" for n in range(10))
    )
    assert choose_features(read) == (["x"], ["ticket"])
    assert choose_features(read, ["Ticket"]).columns == ["ticket"]


def test_categories_gaps_and_free_text(tmp_path):
    rows = [
        f"{['2', '4', '5 Plus', '2', '4', '5 plus'][n % 6]},{['NA', 1, '', 2][n % 4]},note {n},\n"
        for n in range(12)
    ]
    read = features(table(tmp_path, "doors,x,note,empty\n" + "".join(rows)))
    assert (read.names, read.categorical, read.left_out) == (["doors", "x"], ["doors"], ["note"])
    np.testing.assert_equal(read.values[:6].T, [[0, 1, 2] * 2, [np.nan, 1, np.nan, 2, np.nan, 1]])


def test_a_workbook(tmp_path):
    def save(*names):
        with Workbook(tmp_path / "t.xlsx") as book:
            book.add_worksheet("Empty")
            for sheet in map(book.add_worksheet, names):
                sheet.write("B1", "Parts")
                for at, row in enumerate([["ID", "x", "label"], ["007", 0.1, 3], [17, 2, "NA"]]):
                    sheet.write_row(2 + at, 1, row)

    save("March")
    read = read_table(tmp_path / "t.xlsx")
    assert (read.ids("id"), read.labels("label")) == (["007", "17"], ["3", "NA"])
    assert numbers(read).tolist() == [[0.1], [2]]
    save("March", "April")
    with pytest.raises(InvalidInput, match=r"t\.xlsx#March"):
        read_table(tmp_path / "t.xlsx")
    assert len(read_table(tmp_path / "t.xlsx#april")) == 2


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.jsonl", "t.npz", "t.npy", "t.csv.gz"])
def test_a_file_of_another_format_is_named(tmp_path, name):
    with pytest.raises(InvalidInput, match=f"{name} cannot be read"):
        table(tmp_path, CLEAN, name)


def test_a_json_string_that_looks_like_a_time_stays_as_typed(tmp_path):
    read = table(tmp_path, '{"id": "2027-01-02T03:04:05Z", "v": [1, 2.5], "label": 3}', "t.jsonl")
    assert (read.ids("id"), read.labels("label")) == (["2027-01-02T03:04:05Z"], [3])
    assert numbers(read).tolist() == [[1, 2.5]]


def test_npz(tmp_path):
    np.savez(tmp_path / "t.npz", X=np.eye(2, dtype="f4"), id=["007", "b"], y=[5, 6], z=[0.5, 1])
    read = read_table(tmp_path / "t.npz")
    assert (read.ids("id"), read.labels("y")) == (["007", "b"], [5, 6])
    assert read_finite(read, choose_features(read, ["X"]).columns).tolist() == [[1, 0], [0, 1]]
    np.savez(tmp_path / "t.npz", X=np.eye(2), y=[1, 2, 3])
    with pytest.raises(InvalidInput, match="one row for each point"):
        read_table(tmp_path / "t.npz")


def test_parquet_keeps_its_types(tmp_path):
    (path := tmp_path / "year=2020" / "t.parquet").parent.mkdir()
    rows = "SELECT n AS id, [n, 1]::FLOAT[] AS x, nullif(n, 1) AS label FROM range(3) AS t(n)"
    duckdb.sql(rows).write_parquet(str(path))
    read = read_table(path)

    assert (read.ids("id"), read.labels("label")) == (["0", "1", "2"], [0, None, 2])
    assert (numbers(read).dtype, numbers(read).tolist()) == (np.float32, [[0, 1], [1, 1], [2, 1]])


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", ">i4", "u1", "?"])
def test_npy(tmp_path, dtype):
    np.save(tmp_path / "t.npy", values := np.eye(3, 12, dtype=dtype))
    read = read_table(tmp_path / "t.npy")
    assert (numbers(read) == values).all()


@pytest.mark.parametrize(
    ("values", "message"),
    [([1, 2], "shape"), ([[None]], "allow_pickle"), ([[1, np.inf]], "row 0 .* column '1'")],
)
def test_a_bad_npy_is_named(tmp_path, values, message):
    np.save(tmp_path / "t.npy", np.array(values))
    with pytest.raises(InvalidInput, match=message):
        numbers(read_table(tmp_path / "t.npy"))


def test_a_column_of_ids_is_not_passed_over(tmp_path):
    assert table(tmp_path, "id,x\n0,5\n1,6\n").ids(None) == ["0", "1"]
    with pytest.raises(InvalidInput, match="id_column"):
        table(tmp_path, "ID,x\n1,5\n0,6\n").ids(None)


def test_a_rows_digest_depends_on_that_row_alone(tmp_path):
    clean = table(tmp_path, "x;y;row\n1;2,5;7\n")
    mixed = table(tmp_path, "row;Z;x;y\n0;;1.0;2,5\n1;;1;\n2;;1;a\n3;0;1;a\n4;1;1;a\n")
    (alone,), digests = (row_digests(read, read.types) for read in (clean, mixed))
    assert digests[0] == alone
    assert len(set(digests)) == 5


def test_oddities_that_are_data(tmp_path):
    assert len(table(tmp_path, "id,2000,2010,2012\na,5,1,3\n")) == 1
    assert len(table(tmp_path, "id,x,\na,red,u\nb,blue,v\nc,red,w\n")) == 3
    assert features(table(tmp_path, "x\n[1]\nfoo\nfoo\nfoo\n")).categorical == ["x"]
    assert len(numbers(table(tmp_path, "x\n" + "1e-4\n" * 5 + "2e-4\n"))) == 6
    assert len(features(table(tmp_path, "x,y,c\n" + "1,2,red\n" * 5 + ",,red\n")).values) == 6
    shown = table(tmp_path, "x;note\n1,5;up\nNA;up\n")
    assert choose_features(shown, shown=["X", "note"]).columns == ["x"]


def test_empty_rows_within_the_data_are_counted(tmp_path):
    assert table(tmp_path, "x,y\n1,2\n,\n3,4\n,\n,\n").emptied == 1


def test_labels_stored_as_floats_are_integers_with_gaps(tmp_path):
    duckdb.sql("SELECT unnest([2, 'nan'::DOUBLE, NULL, 0.5]) AS label").write_parquet(
        str(tmp_path / "t.parquet")
    )
    assert read_table(tmp_path / "t.parquet").labels("label") == [2, None, None, "0.5"]
