"""The commands of an operator and an auditor, as processes."""

import json

from tests.parts import IDS, parts
from tests.web import configure


def test_from_the_first_token_to_a_verified_delivery(oraclust, tmp_path):
    configure(tmp_path, parts(tmp_path), ledger="sqlite:///books.db")
    admin = oraclust.run("token", "create", "root", "--role", "admin")[0].strip()
    server, address = oraclust.serve()
    oraclust.environment["ORACLUST_SERVER"] = address
    assert "needs a token" in oraclust.run("budget", status=1)[1]

    oraclust.environment["ORACLUST_TOKEN"] = admin
    following = oraclust.start("audit", "list", "--follow", "--outcome=finished", "--json")
    ann = json.loads(oraclust.run("token", "create", "ann", "--role=query:s", "--json")[0])
    assert "5.00 of 5.00" in oraclust.run("budget", "--principal=ann", "--max-cost=5")[0]
    oraclust.environment["ORACLUST_TOKEN"] = ann["secret"]
    oraclust.run("recover", "--source=s", "--max-cost=9", "--max-error=0.1", "-o", "labels.csv")
    assert json.loads(following.stdout.readline())["principal"] == "ann"

    oraclust.environment["ORACLUST_TOKEN"] = admin
    oraclust.run("audit", "checkpoint", "-o", "head.json")
    oraclust.run("token", "revoke", ann["id"])
    oraclust.run("correct", IDS[0], "--source=s", "--label=shim")
    assert "Erased" in oraclust.run("erase", IDS[0])[0]
    oraclust.run("correct", IDS[1], "--source=s", "--label=shim")
    oraclust.run("audit", "export", "-o", "log.jsonl")
    totals = json.loads(oraclust.run("audit", "totals", "--by=principal", "--json")[0])["totals"]
    assert [total["principal"] for total in totals if total["queries"]] == ["ann"]
    assert "(erased)" in oraclust.run("audit", "list")[0]
    for place in [[], ["log.jsonl"], ["books.db"]]:
        out, _ = oraclust.run(
            "audit", "verify", *place, "--checkpoint=head.json", "--labels=labels.csv"
        )
        assert "of 'ann'" in out
        assert out.endswith(f": {IDS[1]}\n")

    server.terminate()
    server.wait()
    assert "Copied" in oraclust.run("ledger", "copy", "books.db", "copy.db")[0]
    assert "query:s" in oraclust.run("token", "list", "--ledger=copy.db")[0]
    (tmp_path / "log.jsonl").write_text("")
    assert (
        "entry 1 is missing"
        in oraclust.run("audit", "verify", "log.jsonl", "--checkpoint=head.json", status=1)[1]
    )
