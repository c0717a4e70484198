"""`oraclust sources`, `cancel` and `correct`, as processes."""

import json
import time

import pytest

from tests.web import CountingVendor, configure, http_settings, serving


@pytest.fixture
def vendor(tmp_path):
    with serving(vendor := CountingVendor()) as url:
        configure(tmp_path, http_settings(tmp_path, url, features=["x"]))
        yield vendor


def test_listing_and_checking_buy_nothing(oraclust, tmp_path, vendor):
    assert oraclust.run("sources", "list")[0].splitlines()[1].split()[:2] == ["s", "http"]
    assert "4 items" in oraclust.run("sources", "check")[0]
    with (tmp_path / "oraclust.toml").open("a") as file:
        file.write('[sources.broken]\nkind = "file"')

    out, err = oraclust.run("sources", "check", "--json", status=1)

    assert [source["ready"] for source in json.loads(out)["sources"]] == [True, False]
    assert "broken is not ready" in err
    assert not vendor.billed()
    assert not (tmp_path / "oraclust.db").exists()


def test_a_correction_reaches_the_same_command(oraclust, tmp_path, vendor):
    recover = ["recover", "--source", "s", "--max-cost", "1", "-o", "out.csv"]
    oraclust.run(*recover)
    assert "must be one of" in oraclust.run("correct", "a", "--source=s", "--label=x", status=2)[1]
    oraclust.run("correct", "a", "--source=s", "--label=other", "--reason=misread")
    oraclust.run(*recover)

    assert "a,other,asked" in (tmp_path / "out.csv").read_text()
    assert "a is 'other': misread" in oraclust.run("audit", "list")[0]
    assert len(vendor.billed()) == 4


def test_cancel_needs_no_running_server(oraclust, vendor):
    vendor.delay = 86_400
    recover = oraclust.start("recover", "--source=s", "--max-cost=1", "--run=r", "--batch-size=3")
    while not vendor.billed():
        time.sleep(0.01)
    recover.kill()
    recover.wait()

    assert oraclust.run("cancel", "r")[0] == "Withdrew 3 questions at no charge.\n"
    assert not vendor.billed()
