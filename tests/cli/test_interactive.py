"""`oraclust recover --interactive`, with a script at the keyboard."""

import csv
import json
import os
import re
import signal
import subprocess

import pytest

from oraclust.cli._prompting import Command, _read
from oraclust.errors import InvalidInput
from oraclust.recovery import datasets
from tests.books import audited

X, TRUTH = datasets.ellipsoids(300, k=3, seed=0)
NAMES = [["cat", "dog", "eel"][label] for label in TRUTH]
COMMAND = "recover pets.csv --interactive --show Note --max-error 0.1 --seed 0 -o out.csv --json"


@pytest.fixture
def sit(oraclust, tmp_path):
    """Run the command, typing `say(row, menu)` at each question. Return its summary and screens."""
    with (tmp_path / "pets.csv").open("w") as file:
        rows = [(f"p{n}", f"a {name}\x1b[2J", *X[n]) for n, name in enumerate(NAMES)]
        csv.writer(file).writerows([["id", "note", "x", "y"], *rows])

    def sit(say, *more):
        process = oraclust.start(*COMMAND.split(), *more, stdin=subprocess.PIPE)
        screen, screens = "", []
        while chunk := os.read(process.stderr.fileno(), 4096):
            if (screen := screen + chunk.decode()).endswith("\n> "):
                screens.append(screen)
                row = int(re.findall(r"tem p(\d+)", "".join(screens))[-1])
                typed = say(row, {b: a for a, b in re.findall(r"\[(\d)\] (\w+)", screen)})
                if isinstance(typed, str):
                    print(typed, file=process.stdin, flush=True)
                else:
                    process.send_signal(typed)
                screen = ""
        out = process.communicate()[0]
        assert "Traceback" not in screen
        return json.loads(out or "null"), screens

    return sit


def truthfully(row, menu):
    return menu.get(NAMES[row], NAMES[row])


def after(count, then):
    """Answer so many truthfully, then type each of `then`, and go on."""
    script = [None] * count + then
    return lambda row, menu: (script.pop(0) if script else None) or truthfully(row, menu)


def labels(folder):
    with (folder / "out.csv").open() as file:
        return [row["label"] for row in csv.DictReader(file)]


def test_a_person_labels_everything_by_answering_a_few(sit, tmp_path):
    summary, screens = sit(after(4, [" ", "9", "/skip"]))

    assert sum(a != b for a, b in zip(labels(tmp_path), NAMES, strict=True)) <= 30
    assert (summary["features"], summary["queries"]) == (["x", "y"], len(screens) - 2)
    assert "\x1b" not in "".join(screens)
    entries = audited(f"sqlite:///{tmp_path}/oraclust.db")
    assert {e.details["answer"] for e in entries if e.outcome == "bought"} == {*NAMES, None}


def test_a_slip_can_be_mended_after_the_end(sit, tmp_path):
    _, screens = sit(after(5, ["typo"]))
    assert "typo" in labels(tmp_path)
    sit(truthfully, "--redo", re.search(r"item (p\d+)", screens[5])[1])
    assert "typo" not in labels(tmp_path)


@pytest.mark.parametrize("leave", ["/quit", signal.SIGINT, signal.SIGKILL])
def test_leaving_loses_no_answer(sit, tmp_path, leave):
    _, before = sit(after(7, [leave]))
    assert not (tmp_path / "out.csv").exists()
    summary, later = sit(truthfully)

    assert "Going on from your 7 answers" in later[0]
    assert summary["queries"] == len(before) - 1 + len(later)


@pytest.mark.parametrize("count", [0, 25])
def test_undo_asks_again_and_costs_no_other_answer(sit, tmp_path, count):
    calm, _ = sit(truthfully)
    expected = labels(tmp_path)
    for file in tmp_path.glob("oraclust.db*"):
        file.unlink()

    summary, screens = sit(after(count, ["typo", "slip", "/undo", "/undo"]))

    assert (labels(tmp_path), summary["queries"]) == (expected, calm["queries"] + 2)
    assert "typo" not in screens[-1]


@pytest.mark.parametrize(
    ("typed", "known", "meant"),
    [
        ("2", ["cat", "dog"], "dog"),
        ("2", ["7", "dog"], "2"),
        ("2", [], "2"),
        ("=2", ["cat", "dog"], "2"),
        ("CAT", ["cat"], "cat"),
        ("/Q", [], Command.QUIT),
        ("=/quit", [], "/quit"),
    ],
)
def test_what_is_typed(typed, known, meant):
    assert _read(typed, known) == meant


@pytest.mark.parametrize("typed", ["", "3", "/", "/help", "x" * 513, "\udcff"])
def test_what_is_refused(typed):
    with pytest.raises(InvalidInput):
        _read(typed, ["cat", "dog"])
