"""The ledger's contract, on SQLite and on PostgreSQL."""

import asyncio
from contextlib import asynccontextmanager

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from oraclust.errors import BudgetExhausted, InvalidInput, NotFound, SourceFailed, Unavailable
from oraclust.server.ledger import (
    Batch,
    Item,
    Ledger,
    Limits,
    Recovery,
    Round,
    Stage,
    Unsettled,
    _schema,
)
from oraclust.server.sources import Answer, Failed, Lost
from oraclust.wire import Pair
from tests.books import audited, database, outcomes

PRICE = 20_000


class Clock:
    now = 1e9

    def __call__(self):
        return self.now


def opened(url, **options):
    return Ledger.open(sa.make_url(url), **options)


@asynccontextmanager
async def with_run(url, queries=1000, money=None, **options):
    async with opened(url, **options) as ledger:
        yield ledger, await new_run(ledger, "a", Limits(queries, money))


async def new_run(ledger, name, limits=None, version="1"):
    return (await ledger.create_run("me", name, "s", version, limits or Limits(1000), PRICE)).key


def batch(run, request_id, *questions, content="", round=None):
    return Batch(run, request_id, [Item(q, content) for q in questions], PRICE, round)


async def purchase(ledger, batch, verdict=None):
    lease = f"{batch.run.name} {batch.request_id}"
    admission = await ledger.admit(batch, lease)
    verdicts = dict.fromkeys(admission.reserved, verdict or Answer("x"))
    return admission.replies | await ledger.settle(lease, verdicts)


@pytest.mark.parametrize("value", ["007", "", "é\0\n'%s", 7, -(2**63), True, None])
async def test_an_answer_is_bought_once_and_keeps_its_type(ledger_url, value):
    async with with_run(ledger_url) as (ledger, run):
        await purchase(ledger, batch(run, "1", "é\0", Pair("a", "b")), Answer(value))
    async with opened(ledger_url) as ledger:
        again = batch(await new_run(ledger, "b"), "1", "é\0", Pair("a", "b"))
        admission = await ledger.admit(again, "lease")

    assert not admission.reserved
    assert [repr(reply) for reply in admission.replies.values()] == [repr(value)] * 2
    assert outcomes(ledger_url) == ["sent"] * 2 + ["bought"] * 2 + ["cached"] * 2


async def test_a_repeated_request_is_neither_charged_nor_counted_again(ledger_url):
    async with with_run(ledger_url) as (ledger, run):
        for request_id in ["1", "1", "2", "2"]:
            assert await purchase(ledger, batch(run, request_id, "q")) == {"q": "x"}
    assert outcomes(ledger_url) == ["sent", "bought", "cached"]


async def test_other_content_or_another_version_is_another_question(ledger_url):
    async with with_run(ledger_url) as (ledger, run):
        await purchase(ledger, batch(run, "1", "q"))
        edited = await ledger.admit(batch(run, "2", "q", content="edited"), "lease")
        later = await ledger.admit(
            batch(await new_run(ledger, "b", version="2"), "1", "q"), "lease"
        )
    assert len(edited.reserved) == len(later.reserved) == 1


async def test_a_question_that_is_being_bought_is_left_to_that_purchase(ledger_url):
    async with with_run(ledger_url) as (ledger, run):
        await ledger.admit(batch(run, "1", "q"), "first")
        admission = await ledger.admit(batch(await new_run(ledger, "b"), "1", "q"), "second")
    assert (admission.replies, admission.reserved) == ({}, {})


@pytest.mark.parametrize("limits", [{"queries": 3}, {"queries": None, "money": 4 * PRICE - 1}])
async def test_held_budget_counts_and_a_batch_is_refused_whole(ledger_url, limits):
    async with with_run(ledger_url, **limits) as (ledger, run):
        await purchase(ledger, batch(run, "1", "a"))
        await ledger.admit(batch(run, "2", "b"), "held")
        refused = await ledger.admit(batch(run, "3", "a", "c", "d"), "lease")
        fitting = await ledger.admit(batch(run, "4", "c"), "lease")

    assert refused.replies["a"] == "x"
    assert all(isinstance(refused.replies[q], BudgetExhausted) for q in "cd")
    assert (len(refused.reserved), len(fitting.reserved)) == (0, 1)
    assert outcomes(ledger_url) == ["sent", "bought", "sent", "cached", "refused", "sent"]


async def test_concurrent_batches_stop_exactly_at_the_budget(ledger_url):
    async with with_run(ledger_url, queries=50) as (ledger, run):
        await asyncio.gather(*(purchase(ledger, batch(run, str(n), str(n))) for n in range(200)))
        assert (await ledger.run("me", "a")).own.totals.cost == 50 * PRICE
    assert outcomes(ledger_url).count("refused") == 150


async def test_replicas_share_purchases_and_budgets(postgres_url):
    async with with_run(postgres_url, queries=30) as (first, run), opened(postgres_url) as second:
        await asyncio.gather(
            *(
                purchase(ledger, batch(run, f"{name}{n}", str(n)))
                for n in range(60)
                for name, ledger in [("first", first), ("second", second)]
            )
        )
    assert outcomes(postgres_url).count("sent") == 30


@pytest.mark.parametrize(
    ("verdict", "outcome", "cost"), [(Failed("no"), "voided", 0), (Lost("no"), "lost", PRICE)]
)
async def test_a_failure_is_not_cached(ledger_url, verdict, outcome, cost):
    async with with_run(ledger_url) as (ledger, run):
        assert isinstance(
            (await purchase(ledger, batch(run, "1", "q"), verdict))["q"], SourceFailed
        )
        assert (await ledger.run("me", "a")).own.totals.cost == cost
        assert await purchase(ledger, batch(run, "1", "q")) == {"q": "x"}
    assert outcomes(ledger_url) == ["sent", outcome, "sent", "bought"]


async def test_a_purchase_in_doubt_keeps_its_budget_and_its_key(ledger_url):
    async with with_run(ledger_url, clock=(clock := Clock())) as (ledger, run):
        reserved = (await ledger.admit(batch(run, "1", "q"), "first")).reserved
        await ledger.settle("first", dict.fromkeys(reserved, Unsettled(Stage.SENT, 1, "down")))

        assert str((await ledger.admit(batch(run, "2", "q"), "x")).replies["q"]) == "down"
        assert (await ledger.run("me", "a")).own.totals.held_cost == PRICE
        clock.now += 2
        assert (await ledger.take_over("s", "second", [])).keys() == reserved.keys()


async def test_a_server_that_wakes_after_a_takeover_cannot_post(ledger_url):
    async with with_run(ledger_url, clock=(clock := Clock())) as (ledger, run):
        (key,) = (await ledger.admit(batch(run, "1", "q"), "sleeper")).reserved
        for _ in range(5):
            clock.now += 10
            assert not await ledger.take_over("s", "other", live=["sleeper"])
        clock.now += 60
        assert (await ledger.take_over("s", "heir", live=[]))[key].item.question == "q"

        assert await ledger.move("sleeper", [key], Stage.SENT) == []
        assert await ledger.settle("sleeper", {key: Answer("late")}) == {}
        assert await ledger.settle("heir", {key: Answer("x")}) == {"q": "x"}
    assert outcomes(ledger_url) == ["sent", "bought"]


async def test_an_answer_in_hand_needs_no_reservation(ledger_url):
    async with with_run(ledger_url) as (ledger, run):
        in_hand = {"a": Answer(1), "b": Failed("no")}
        replies = (await ledger.admit(batch(run, "1", "a", "b"), "lease", in_hand)).replies
    assert replies["a"] == 1
    assert isinstance(replies["b"], SourceFailed)
    assert outcomes(ledger_url) == ["bought"]


async def test_one_failed_change_leaves_the_rest_of_its_commit(ledger_url):
    async with with_run(ledger_url) as (ledger, run):
        results = await asyncio.gather(
            *(ledger.admit(batch(run, str(n), str(n)), "lease") for n in range(20)),
            ledger.limit_run("me", "me", "absent", Limits(1)),
            return_exceptions=True,
        )
    assert isinstance(results[-1], NotFound)
    assert outcomes(ledger_url) == ["sent"] * 20


async def test_a_write_that_fails_half_way_changes_nothing(ledger_url):
    async with with_run(ledger_url) as (ledger, run):
        with database(ledger_url) as connection:
            connection.exec_driver_sql("CREATE UNIQUE INDEX sabotage ON cache (answer)")
        with pytest.raises(Unavailable):
            await ledger.admit(batch(run, "1", "a", "b"), "lease", dict.fromkeys("ab", Answer("x")))
    assert outcomes(ledger_url) == []


async def test_runs_are_created_once_and_their_limits_change_one_at_a_time(ledger_url):
    async with with_run(ledger_url, queries=5, money=7) as (ledger, run):
        assert await new_run(ledger, "a") == run
        assert (await ledger.limit_run("me", "me", "a", Limits(queries=0))).own.limits == (0, 7)
        with pytest.raises(InvalidInput, match="on the source 's'"):
            await ledger.create_run("me", "a", "other", "1", Limits(), 0)
        with pytest.raises(InvalidInput, match="needs a limit"):
            await ledger.create_run("me", "b", "s", "1", Limits(), PRICE)
        with pytest.raises(NotFound):
            await ledger.run("someone else", "a")
    assert [entry.outcome for entry in audited(ledger_url)] == ["opened", "limited"]


async def test_a_recovery_is_pinned_and_its_rounds_kept_in_order(ledger_url):
    async with with_run(ledger_url) as (ledger, run):
        first = Recovery({"gamma": "1"}, None, {"k"}, False, "items", ["k"], 0)
        seed = await ledger.start_recovery(run, first)
        for number in [10, 2, 2]:
            await purchase(ledger, batch(run, f"r{number}", "b", "a", round=Round(number, 7)))

        assert await ledger.start_recovery(run, first._replace(known=["new"])) == seed
        rounds = [(place, questions) for place, _, questions in await ledger.rounds(run)]
        assert rounds == [(Round(0), ["k"]), (Round(2, 7), ["b", "a"]), (Round(10, 7), ["b", "a"])]
        assert await ledger.cached(run, {"a", "z"}, 0, None, pairs=False) == [Item("a", "")]
        with pytest.raises(InvalidInput, match=r"gamma \(1 then, 2 now\)"):
            await ledger.start_recovery(run, first._replace(inputs={"gamma": "2"}))
        for _ in range(2):
            await ledger.finish_recovery(run, seed, {"labels_digest": "d"})
    assert [entry.outcome for entry in audited(ledger_url)[-2:]] == ["cached", "finished"]


async def test_the_migrations_build_the_schema(ledger_url):
    async with opened(ledger_url):
        pass
    with database(ledger_url) as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "oraclust_version"})
        assert compare_metadata(context, _schema.metadata) == []


async def test_a_newer_ledger_is_refused_untouched(ledger_url):
    with database(ledger_url) as connection:
        connection.exec_driver_sql("CREATE TABLE oraclust_version (version_num TEXT)")
        connection.exec_driver_sql("INSERT INTO oraclust_version VALUES ('99')")
    with pytest.raises(InvalidInput, match="version 99"):
        async with opened(ledger_url):
            pass
    with database(ledger_url) as connection:
        assert sa.inspect(connection).get_table_names() == ["oraclust_version"]


async def test_the_currency_cannot_change(ledger_url):
    async with opened(ledger_url, currency="EUR"):
        pass
    async with opened(ledger_url) as ledger:
        assert ledger.currency == "EUR"
    with pytest.raises(InvalidInput, match="in EUR"):
        async with opened(ledger_url, currency="USD"):
            pass


async def test_a_sqlite_file_has_one_server(tmp_path):
    async with opened(url := f"sqlite:///{tmp_path}/ledger.db"):
        with pytest.raises(Unavailable, match="in use"):
            async with opened(url):
                pass


async def test_another_programs_database_is_refused(tmp_path):
    with database(url := f"sqlite:///{tmp_path}/mine.db") as connection:
        connection.exec_driver_sql("CREATE TABLE mine (x INTEGER)")
    with pytest.raises(InvalidInput, match="not a ledger"):
        async with opened(url):
            pass
