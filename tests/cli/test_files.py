"""A mixed table in, and labels and a report out."""

import csv
import json
import os
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest

from oraclust.tables import read_table
from tests.web import configure

LABELS = ["<script>document.body.remove()</script>", "</td></table><img src=x>", "{{ 7 * 7 }}"]


class Page(HTMLParser):
    """A page's tags and texts, as a browser has built it."""

    def __init__(self, path):
        super().__init__()
        if not (browser := shutil.which("chromium")):
            (pytest.fail if os.getenv("CI") else pytest.skip)("Chromium is not installed")
        self.tags, self.texts = [], []
        quiet = "--disable-background-networking --disable-component-update --disable-gpu"
        command = [browser, "--headless", "--no-sandbox", *quiet.split(), "--dump-dom"]
        command += [f"--user-data-dir={path.parent}/profile", path.as_uri()]
        self.feed(subprocess.run(command, capture_output=True, text=True, check=True).stdout)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes).get("class", "")))

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture
def truth(tmp_path):
    rng = np.random.default_rng(0)
    kinds = rng.integers(3, size=600)
    with (tmp_path / "parts.csv").open("w", newline="") as file:
        rows = csv.writer(file, delimiter=";")
        rows.writerows([["Parts in stock"], [], ["Line", "ID", "Size", "Colour", "Note", "Label"]])
        for n, kind in enumerate(kinds):
            size = f"{rng.normal(20 * (kind == 0)):.2f}".replace(".", ",") if n % 50 else ""
            rows.writerow([n + 1, f"{n:04}", size, "rgb"[kind], f"=note({n})", LABELS[kind]])
    return [LABELS[kind] for kind in kinds]


def test_a_mixed_table_gives_the_same_through_a_source_as_from_its_file(oraclust, tmp_path, truth):
    configure(
        tmp_path, {"kind": "file", "path": "parts.csv", "label_column": "label", "id_column": "id"}
    )
    common = "recover", "--max-error=0.05", "--seed=0", "--json"
    own, served = (
        json.loads(oraclust.run(*common, *more)[0])
        for more in [
            ["parts.csv", "--label-column=label", "--keep-columns", "-o", "kept.csv"],
            ["--source=s", "-o", "labels.parquet"],
        ]
    )

    assert own["left_out"] == {"Line": "numbers the rows", "Note": "is free text"}
    assert own["features"] == served["features"] == ["Size", "Colour"]
    assert own["queries"] == served["queries"] < 150
    assert read_table(tmp_path / "labels.parquet").labels("label") == truth
    assert read_table(tmp_path / "kept.csv").texts("note")[7] == "'=note(7)"
    for file in "labels.parquet", "kept.csv":
        assert "are the result" in oraclust.run("audit", "verify", "--labels", file)[0]
    refusal = oraclust.run("recover", "--source=s", "--hull-margin=1", status=2)[1]
    assert "'Colour' holds categories" in refusal


def test_in_a_browser_the_report_shows_any_label_as_text(oraclust, tmp_path, truth):
    command = "recover parts.csv --label-column=label --max-queries=60 --report=r.html --json"
    said = json.loads(oraclust.run(*command.split(), status=3)[0])
    page = Page(tmp_path / "r.html")

    assert {*LABELS, said["guarantee"]["sentence"], str(truth.count(LABELS[0]))} <= {*page.texts}
    assert not {"script", "img"} & {tag for tag, _ in page.tags}
    dots = [classes for tag, classes in page.tags if tag == "circle"]
    assert (len(dots), sum("asked" in classes for classes in dots)) == (600, said["queries"])
