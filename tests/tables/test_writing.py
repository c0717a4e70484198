"""Result files."""

import csv

import pytest

from oraclust.errors import InvalidInput
from oraclust.tables import check_destination, read_table, write_labels


def test_written_text_stays_text(tmp_path):
    plain = ["+", "-1", "-1.5e-3", "-1,5", "@name", "a,b", 'a"b', "a\rb", "007"]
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


@pytest.mark.parametrize("name", ["out.csv", "OUT.parquet", "it's.jsonl"])
@pytest.mark.parametrize("labels", [["007", None], [7, None], [None, None]])
def test_each_format_keeps_ids_labels_and_the_inputs_columns(tmp_path, name, labels):
    (tmp_path / "in.csv").write_text("ID,Label,input_label,x\n007,a,b,1.50\nNA,c,d,\n")
    beside = read_table(tmp_path / "in.csv")
    write_labels(tmp_path / name, ["007", "NA"], labels, ["asked", "unknown"], beside)

    read = read_table(tmp_path / name)
    assert [*read.types] == ["id", "label", "origin", "input_input_Label", "input_label", "x"]
    assert (read.ids("id"), read.texts("x")) == (["007", "NA"], ["1.50", ""])
    assert read.labels("label") == (["7", None] if 7 in labels and "csv" in name else labels)
    check_destination(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", "Title\nx,Topic\n1,a\n"),
        ("t.csv", "x,y\n1,2\n3\n"),
        ("t.csv", "id,label,origin\n1,wine,Spain\n"),
        ("t.jsonl", '{"topic": "a"}'),
    ],
)
def test_true_labels_are_not_overwritten(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(InvalidInput, match="would overwrite"):
        check_destination(tmp_path / name)
