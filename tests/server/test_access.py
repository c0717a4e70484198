"""Tokens, roles, and budgets that span runs."""

import asyncio
import time
from contextlib import ExitStack
from decimal import Decimal

import grpc
import pytest

from oraclust.client import connect, connect_async
from oraclust.errors import (
    BudgetExhausted,
    InvalidInput,
    NotFound,
    PermissionDenied,
    Unauthenticated,
)
from oraclust.server import serve_in_background
from oraclust.v1 import admin_pb2, audit_pb2, job_pb2, oracle_pb2
from tests.books import audited
from tests.parts import IDS, owning

SECRET = "a long secret of thirty-two or more"
METHODS = {
    f"/{service.full_name}/{method.name}"
    for module in (admin_pb2, audit_pb2, job_pb2, oracle_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}


@pytest.fixture
def users(tmp_path):
    """Return the owner's client, and a function that gives a client with a new token."""
    with owning(tmp_path) as (server, owner), ExitStack() as stack:

        def user(principal, *roles):
            token = owner.create_token(principal, roles)
            return stack.enter_context(connect(server.address, token=token.secret))

        yield owner, user


def status(channel, method, secret):
    call = channel.stream_stream(method)(
        iter([b""]), metadata=[("authorization", f"Bearer {secret}")] if secret else [], timeout=10
    )
    try:
        next(call, None)
    except grpc.RpcError as error:
        return error.code().name
    call.cancel()
    return "OK"


def test_every_rpc_refuses_no_token_a_revoked_one_and_the_wrong_role(tmp_path):
    with owning(tmp_path) as (server, owner), grpc.insecure_channel(server.address) as channel:
        names = ["query", "audit", "admin", "query:t"]
        secrets = {role: owner.create_token("p", [role]).secret for role in names}
        revoked = owner.create_token("p", ["admin"])
        owner.revoke_token(revoked.id)

        def admitted(secret, refusal):
            return {m.split(".")[-1] for m in METHODS if status(channel, m, secret) != refusal}

        for secret in ["", "oraclust_guess", revoked.secret]:
            assert admitted(secret, "UNAUTHENTICATED") == set()
        query, audit, admin = (admitted(secrets[r], "PERMISSION_DENIED") for r in names[:3])

    reading = {"OracleService/GetRun", "OracleService/ListRuns", "AdminService/ListBudgets"}
    assert len(admin) == len(METHODS) > 25
    assert audit == reading | {m for m in admin if m.startswith("Audit")}
    buying = {m for m in admin if m.startswith(("Oracle", "Job"))} - {"OracleService/CorrectAnswer"}
    assert query == reading | buying


def test_a_role_for_one_source_reaches_no_other(users):
    _, user = users
    user("ann", "query").open_run("old", source="t", max_cost=1)
    ann = user("ann", "query:s")
    assert [source.name for source in ann.sources()] == ["s"]
    assert ann.open_run("new", source="s", max_cost=1).labels(IDS[:1])
    old = type(ann.open_run("new", source="s"))(ann._core, "old")
    for attempt in [
        lambda: ann.points("t"),
        lambda: ann.open_run("other", source="t", max_cost=1),
        lambda: old.labels(IDS[:1]),
        lambda: old.submit(),
        lambda: ann.cancel("old"),
    ]:
        with pytest.raises(PermissionDenied, match="query:t"):
            attempt()


def test_a_principal_reaches_only_its_own_runs(users):
    owner, user = users
    ann, bob, auditor = user("ann", "query"), user("bob", "query"), user("eve", "audit")
    ann.open_run("run", source="s", max_cost=1).labels(IDS[:3])

    with pytest.raises(NotFound):
        bob.usage("run")
    for attempt in [
        lambda: bob.usage("run", principal="ann"),
        lambda: bob.runs(principal="*"),
        lambda: bob.cancel("run", principal="ann"),
        lambda: bob.set_limits(run="run", principal="ann", max_cost=9),
        lambda: auditor.set_limits(run="run", principal="ann", max_cost=9),
    ]:
        with pytest.raises(PermissionDenied):
            attempt()
    assert bob.open_run("run", source="s", max_cost=1).usage().queries == 0
    owner.set_limits(run="run", principal="ann", max_cost=2)
    seen = [(u.principal, u.queries, u.max_cost) for u in auditor.runs(principal="*")]
    assert seen == [("ann", 3, 2), ("bob", 0, 1)]


async def test_the_first_token_closes_the_server_and_revoking_ends_an_open_stream(tmp_path):
    with owning(tmp_path) as (server, owner), connect(server.address) as anyone:
        assert anyone.sources()
        token = owner.create_token("ann", ["query"])
        with pytest.raises(Unauthenticated, match="needs a token"):
            anyone.sources()
        async with connect_async(server.address, token=token.secret) as ann:
            run = await ann.open_run("run", source="s", max_cost=1)
            await run.labels(IDS[:1])
            owner.revoke_token(token.id)
            for _ in range(2):  # on the old stream, then on a new one
                with pytest.raises(Unauthenticated, match="revoked"):
                    await run.labels(IDS[:2])
                run._core.connection.close_streams()
        with pytest.raises(Unauthenticated):
            anyone.sources()
    assert token.secret.encode() not in (tmp_path / "oraclust.db").read_bytes()


def test_replicas_share_tokens(tmp_path, postgres_url):
    settings = {"ledger": postgres_url, "admin_token": SECRET}
    with owning(tmp_path, **settings) as (_, owner), owning(tmp_path, **settings) as (second, _):
        token = owner.create_token("ann", ["query"])
        with connect(second.address, token=token.secret) as ann:
            assert ann.sources()
            owner.revoke_token(token.id)
            time.sleep(1.05)
            with pytest.raises(Unauthenticated):
                ann.sources()
        assert len(owner.tokens()) == 2


def test_a_new_first_token_replaces_the_old_one_for_good(tmp_path):
    def works(configured, tried):
        with owning(tmp_path, admin_token=configured) as (server, _):
            with grpc.insecure_channel(server.address) as channel:
                return status(channel, "/oraclust.v1.AdminService/ListTokens", tried) == "OK"

    assert works(SECRET, SECRET)
    assert not works(SECRET + "2", SECRET)
    assert not works(SECRET, SECRET)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tls_proxy": True}, "needs a token"),
        ({"listen": "0.0.0.0:0", "admin_token": SECRET}, "without TLS"),
        ({"admin_token": "short"}, "at least 32"),
        ({"tls_cert": "cert.pem"}, "both tls_cert and tls_key"),
    ],
)
def test_it_does_not_start_open(tmp_path, settings, message):
    with (
        pytest.raises(InvalidInput, match=message),
        serve_in_background({"ledger": f"sqlite:///{tmp_path}/l.db", **settings}),
    ):
        pass


@pytest.mark.parametrize("whose", [{"principal": "ann"}, {"principal": "*"}, {"source": "s"}])
async def test_new_runs_do_not_escape_a_wider_budget(tmp_path, ledger_url, whose):
    with owning(tmp_path, ledger_url) as (server, owner):
        owner.set_limits(**whose, max_cost="0.50")
        async with connect_async(
            server.address, token=owner.create_token("ann", ["query"]).secret
        ) as ann:

            async def spend(n):
                return await (await ann.open_run(f"run {n}", source="s", max_cost=9)).labels(
                    [IDS[n]]
                )

            ends = await asyncio.gather(*map(spend, range(40)), return_exceptions=True)
            assert sum(isinstance(end, BudgetExhausted) for end in ends) == 15
            assert (await ann.budgets())[-1].cost == Decimal("0.50")
            owner.set_limits(**whose, replace=True)
            assert await spend(50)
    audited(ledger_url)


def test_the_default_budget_binds_and_shows_each_principal_in_each_unit(users):
    owner, user = users
    owner.set_limits(principal="*", max_queries=2)
    owner.set_limits(principal="bob", max_cost=5)
    for name in "ann", "bob":
        (run := user(name, "query").open_run("run", source="s", max_cost=9)).labels(IDS[:1])
        with pytest.raises(BudgetExhausted, match=f"principal '{name}'"):
            run.labels(IDS[1:4])
    left = {budget.owner: budget.queries_left for budget in owner.budgets()}
    assert (left["*"], left["ann"], left["bob"]) == (2, 1, 2)


def test_a_recovery_plans_within_its_principals_budget(users):
    owner, user = users
    owner.set_limits(principal="ann", max_queries=150)
    with pytest.raises(BudgetExhausted) as caught:
        user("ann", "query").open_run("run", source="s", max_cost=99).recover(seed=0)
    assert caught.value.partial.guarantee.max_error < 0.1
    (budget,) = owner.budgets()
    assert (budget.queries, budget.cost) == (150, Decimal(3))
    with pytest.raises(NotFound):
        owner.set_limits(source="misspelt", max_cost=1)
