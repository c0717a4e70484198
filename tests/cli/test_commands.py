"""The commands, each in a process of its own."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from oraclust.recovery import datasets
from tests.processes import TESTS, free_address

X, CLUSTERS = datasets.ellipsoids(3000, seed=0)
POINTS = pd.DataFrame({"x": X[:, 0], "y": X[:, 1], "Group": CLUSTERS})
EXACT = ["--hull-margin", "0.2", "--trust-margin"]


@pytest.fixture(autouse=True)
def files(tmp_path):
    POINTS.to_csv(tmp_path / "points.csv", index=False)
    POINTS.assign(key=POINTS.index + 5000).to_csv(tmp_path / "keyed.csv.gz", index=False)
    (tmp_path / "oraclust.toml").write_text("""
        listen = "127.0.0.1:0"
        [sources.rows]
        kind = "file"
        path = "points.csv"
        label_column = "group"
        [sources.keyed]
        kind = "file"
        path = "keyed.csv.gz"
        label_column = "group"
        id_column = "key"
        price = "0.02"
    """)


def as_json(oraclust, *arguments, status=0):
    return json.loads(oraclust.run(*arguments, "--json", status=status)[0])


def test_demo(oraclust, tmp_path):
    before = set(tmp_path.iterdir())
    out, _ = oraclust.run("demo")
    assert out.count("100,000 of 100,000 labels are right") == 3
    assert "   0 queries" in out
    assert "of 1,797 labels are right.\n   At most 1% of the labels are wrong" in out
    assert set(tmp_path.iterdir()) == before


def test_recover_budget_and_audit_agree_through_a_server(oraclust, tmp_path):
    oraclust.environment["ORACLUST_SERVER"] = oraclust.serve()[1]
    command = ["recover", "--source", "keyed", "--max-cost", "5", *EXACT, "-o", "out.csv"]
    first, second = (as_json(oraclust, *command, "--run", name) for name in ("one", "two"))

    written = pd.read_csv(tmp_path / "out.csv")
    assert list(written) == ["id", "label", "origin"]
    assert (written.id.tolist(), written.label.tolist()) == ([*range(5000, 8000)], [*CLUSTERS])
    assert (second["queries"], second["cached"], second["cost"]) == (0, first["queries"], "0.00")
    for summary in (first, second):
        budget = as_json(oraclust, "budget", summary["run"])
        entries = as_json(oraclust, "audit", "list", "--run", summary["run"])["entries"]
        outcomes = [entry["outcome"] for entry in entries]
        assert summary["queries"] == budget["queries"] == outcomes.count("bought")
        assert summary["cached"] == budget["cached"] == outcomes.count("cached")
        assert summary["cost"] == budget["cost"]
    assert "5.00 of 5.00 USD" in oraclust.run("budget")[0]
    assert "finished" in oraclust.run("audit", "list", "--last", "1")[0]


def test_an_exhausted_budget_writes_the_labels_so_far_and_the_same_command_resumes(
    oraclust, tmp_path
):
    command = ["recover", "--source", "rows", *EXACT, "-o", "out.csv", "--max-queries"]
    stopped = as_json(oraclust, *command, "5", status=3)
    assert pd.read_csv(tmp_path / "out.csv").origin.value_counts()["asked"] == 5

    finished = as_json(oraclust, *command, "100")
    assert (finished["run"], finished["cached"]) == (stopped["run"], 0)
    assert as_json(oraclust, "budget")["runs"][0]["queries"] == finished["queries"]


def test_a_rehearsal_hides_ids_and_labels_and_leaves_no_ledger(oraclust, tmp_path):
    POINTS.assign(ID=[f"p{row}" for row in POINTS.index]).to_csv(tmp_path / "saved.csv")
    summary = as_json(
        oraclust, "recover", "saved.csv", "--label-column", "group", *EXACT, "-o", "o.csv"
    )

    assert (summary["features"], summary["wrong"]) == (["x", "y"], 0)
    assert pd.read_csv(tmp_path / "o.csv").id[1] == "p1"
    assert not list(tmp_path.glob("*.db*"))


def test_a_false_margin_shows_its_witness_and_writes_nothing(oraclust, tmp_path):
    shutil.copy(TESTS / "data" / "iris.csv", tmp_path)
    command = [
        "recover",
        "iris.csv",
        "--label-column",
        "label",
        "--hull-margin",
        "1",
        "-o",
        "o.csv",
    ]
    out, err = oraclust.run(*command, "--seed", "0", status=4)

    assert "witness rows" in err
    assert "virginica" in out
    assert not (tmp_path / "o.csv").exists()


def test_a_files_rows_find_their_items(oraclust, tmp_path):
    keyed = pd.read_csv(tmp_path / "keyed.csv.gz").sort_values("x")
    keyed.to_csv(tmp_path / "sorted.csv", index=False)
    np.save(tmp_path / "points.npy", X.astype(np.float32))
    options = [*EXACT, "--max-queries", "99", "-o", "out.csv"]

    assert as_json(oraclust, "recover", "sorted.csv", "--source", "keyed", *options)[
        "features"
    ] == ["x", "y"]
    assert pd.read_csv(tmp_path / "out.csv").label.tolist() == keyed.Group.tolist()
    oraclust.run("recover", "points.npy", "--source", "rows", *options)
    assert pd.read_csv(tmp_path / "out.csv").label.tolist() == CLUSTERS.tolist()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("sorted.csv --source rows", 2, "in another order"),
        ("head.csv --source rows", 2, "has 10 rows, but the source has 3,000"),
        ("points.csv --source keyed", 2, "--id-column"),
        ("points.csv --source rows --features x,group", 2, "no feature"),
        ("--source rows --features z", 2, "no feature 'z'"),
        ("--source absent", 1, "no source named 'absent'"),
        ("--source keyed", 2, "needs a limit"),
        ("--source rows --hull-margin 0", 2, "positive"),
        ("--source rows -o absent/out.csv", 2, "not a writable folder"),
        ("points.csv --source rows -o points.csv", 2, "overwrite"),
        ("--source rows -o points.csv", 2, "is no earlier output"),
        (f"--source rows --server {free_address()}", 1, "is unavailable"),
        ("points.csv", 2, "--source, or --label-column"),
    ],
    ids=lambda value: str(value).split(" --server")[0],
)
def test_bad_input_is_named(oraclust, tmp_path, arguments, status, message):
    POINTS.sort_values("x").to_csv(tmp_path / "sorted.csv", index=False)
    POINTS[:10].to_csv(tmp_path / "head.csv", index=False)
    out, err = oraclust.run("recover", *EXACT, *arguments.split(), status=status)
    assert not out
    assert message in err


def test_a_label_cannot_steer_the_terminal(oraclust, tmp_path):
    (tmp_path / "odd.csv").write_text("x,label\n1,\x1b[2J\n1,b\n")
    command = ["recover", "odd.csv", "--label-column", "label", "--hull-margin", "1"]
    printed = oraclust.run(*command, "--batch-size", "2", "--ledger", "odd 100%?.db", status=4)
    printed += oraclust.run("audit", "list", "--ledger", "odd 100%?.db")
    assert "\x1b" not in "".join(printed)
    assert "\\x1b[2J" in printed[0]


def test_nothing_is_assumed_by_default_and_a_short_budget_is_foretold(oraclust, tmp_path):
    command = ["recover", "--source", "rows", "--seed", "0", "-o", "out.csv"]
    out, err = oraclust.run(*command, "--max-queries", "120", status=3)
    assert err.count("the goal looks beyond the budget") == 1
    assert "% of the labels are wrong, at 95% confidence" in out
    assert pd.read_csv(tmp_path / "out.csv").origin.value_counts()["predicted"] == 2880

    finished = as_json(oraclust, *command, "--max-queries", "1000")
    assert (finished["guarantee"]["max_error"], finished["cached"]) == (0.01, 0)
    assert (pd.read_csv(tmp_path / "out.csv").label != CLUSTERS).mean() <= 0.01


@pytest.mark.parametrize(
    "options",
    [
        ["--metric-margin", "0.5", "--metric", "cityblock", "--pairs"],
        ["--hull-margin", "1", "--method", "cheatrec"],
        ["--assume", "spherical=2"],
        ["--assume", "svm=1,100"],
        ["--assume", "concepts=concepts.csv"],
    ],
    ids=" ".join,
)
def test_each_kind_of_assumption(oraclust, tmp_path, options):
    points, labels = datasets.spheres(500, margin=2, seed=0)
    pd.DataFrame(points).assign(label=labels).add_prefix("c").to_csv(
        tmp_path / "s.csv", index=False
    )
    pd.get_dummies(labels, "in", dtype=int).to_csv(tmp_path / "concepts.csv", index=False)
    summary = as_json(
        oraclust,
        "recover",
        "s.csv",
        "--label-column",
        "clabel",
        "--trust-margin",
        "--seed",
        "0",
        *options,
    )
    assert (summary["wrong"], summary["origins"]["unknown"]) == (0, 0)
    assert summary["queries"] < 400


def test_margin_names_a_margin_that_holds(oraclust):
    out, _ = oraclust.run("margin", "points.csv", "--label-column", "group")
    measured = as_json(oraclust, "margin", "points.csv", "--label-column", "group")
    advised = float(out.split("--hull-margin ")[1].split()[0].rstrip("."))

    assert 0.2 < advised < measured["hull_margin"] < 1.01 * advised
    assert "can only overstate" in out
    for cluster in measured["clusters"]:
        outsider, *members = CLUSTERS[list(map(int, cluster["hull_limited_by"]))]
        assert {str(label) for label in members} == {cluster["label"]} != {str(outsider)}
