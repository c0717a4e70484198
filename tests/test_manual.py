"""What the manual says is so."""

import doctest
import importlib
import os
import pkgutil
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import oraclust.recovery
from oraclust.client import connect
from oraclust.server import serve_in_background

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.name
)
def test_a_pages_examples_run_in_order(page, tmp_path):
    program = "\n".join(EXAMPLE.findall(page.read_text()))
    ended = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert (ended.returncode, ended.stderr.decode()) == (0, "")


def test_the_tutorial_runs(oraclust, tmp_path):
    page = (ROOT / "docs/tutorial.md").read_text()
    script = "".join(re.findall(r"^```sh\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
    environment = oraclust.environment | {"PATH": f"{Path(sys.executable).parent}:{os.defpath}"}
    said = subprocess.check_output(
        ["bash", "-ec", script], cwd=tmp_path, env=environment, text=True
    )
    assert "At most 1% of the labels are wrong" in said
    assert "the result of the run 'march'" in said


def test_docstring_examples_hold():
    names = pkgutil.walk_packages(oraclust.recovery.__path__, "oraclust.recovery.")
    results = [doctest.testmod(importlib.import_module(name)) for _, name, _ in names]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]


def test_the_tests_that_the_manual_names_exist():
    named = re.findall(r"`(test_\w+)`", (ROOT / "docs/paper.md").read_text())
    code = "".join(path.read_text() for path in ROOT.glob("tests/recovery/*.py"))
    assert len(named) > 10
    assert [name for name in named if f"def {name}(" not in code] == []


def test_each_sources_configuration_opens(tmp_path, monkeypatch):
    page = (ROOT / "docs/sources.md").read_text()
    subprocess.run([sys.executable, "-c", EXAMPLE.findall(page)[0]], cwd=tmp_path, check=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "a-token")
    blocks = re.findall(r"^```toml\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    sources = {str(n): tomllib.loads(b)["sources"]["tickets"] for n, b in enumerate(blocks)}

    with serve_in_background({"sources": sources}) as server, connect(server.address) as client:
        assert {s.kind for s in client.sources()} == {"file", "sql", "label-studio", "http", "llm"}
        assert {tuple(client.points(name).features) for name in sources} == {("x", "y")}


def test_the_example_plug_in_keeps_the_contract(tmp_path):
    program = "\n".join(EXAMPLE.findall((ROOT / "docs/plug-ins.md").read_text()))
    (tmp_path / "test_parity.py").write_text(program.replace('{"kind": "parity"}', "Parity"))
    subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, check=True)
