"""What the server does for a caller, in plain values: the rules between protocol and ledger."""

import asyncio
import time
from collections import Counter
from collections.abc import Mapping, Sequence

from oraclust.errors import InvalidInput, NotFound
from oraclust.wire import (
    MAX_NUMBERS,
    Block,
    Question,
    Reply,
    check_name,
    items_of,
)

from ._access import Caller, Role
from .buying import Buyer, OnWait, as_label, in_kind, items_now, price_of
from .ledger import Batch, Ledger, Limits, Recovery, Round, Run, RunKey, Totals, acting
from .sources import Answer, Source

_REMEMBERED_RUNS = 10_000
_CANCEL_SECONDS = 5.0  # for the source to confirm


class Oracle:
    """The sources, with the ledger that stands before them."""

    def __init__(self, ledger: Ledger, sources: Mapping[str, Source], buyer: Buyer) -> None:
        self.ledger = ledger
        self.sources = sources
        self._buyer = buyer
        self._keys: dict[tuple[str, str], RunKey] = {}  # these never change, on any replica

    def source(self, name: str) -> Source:
        """Return a source, or raise `NotFound`."""
        if name not in self.sources:
            raise NotFound(
                f"there is no source named {name!r:.200}: the server has {[*self.sources]}"
            )
        return self.sources[name]

    async def run(self, principal: str, name: str) -> Run:
        """Return a run as it stands, or raise `NotFound`."""
        return await self.ledger.run(principal, check_name("a run's name", name))

    async def key(self, caller: Caller, name: str, principal: str = "") -> RunKey:
        """Return the key of a run that `caller` may act on: by default, of its own."""
        whose = caller.reach(principal, Role.ADMIN), name
        if (key := self._keys.get(whose)) is None:
            if len(self._keys) >= _REMEMBERED_RUNS:
                self._keys.clear()
            key = self._keys[whose] = (await self.run(*whose)).key
        caller.require(Role.QUERY, key.source)
        return key

    async def usable(self, caller: Caller, run: str) -> tuple[RunKey, Source]:
        """Return the key and the source of a run with which `caller` may buy."""
        source = self.source((key := await self.key(caller, run)).source)
        if source.version != key.source_version:
            raise InvalidInput(
                f"the run {run!r} began on version {key.source_version} of the source "
                f"{key.source!r}, which is now at version {source.version}. Start a new run."
            )
        return key, source

    async def create_run(self, caller: Caller, name: str, source: str, limits: Limits) -> Run:
        """Return the run of this name, which is created if it does not exist."""
        caller.require(Role.QUERY, source)
        check_name("a run's name", name)
        version = check_name("a source's version", self.source(source).version)
        price = price_of(self.source(source))
        return await self.ledger.create_run(caller.principal, name, source, version, limits, price)

    async def prepare(
        self,
        caller: Caller,
        run: str,
        request_id: str,
        questions: Sequence[Question],
        round: Round | None,
    ) -> Batch:
        """Check a request, and return it ready for `answer`. Nothing is bought."""
        check_name("a request id", request_id)
        key, source = await self.usable(caller, run)
        _check_kinds(key.source, source, questions)
        items = await items_now(source, list(dict.fromkeys(questions)))
        return Batch(key, request_id, items, price_of(source, questions), round, source.cache_for)

    async def answer(self, batch: Batch, on_wait: OnWait) -> dict[Question, Reply]:
        """Return a reply to each of the batch's questions."""
        return await self._buyer.answer(batch, on_wait)

    async def cancel(self, caller: Caller, run: RunKey, *, abandon: bool) -> tuple[Totals, Totals]:
        """End a run's job, and withdraw what can be. Return its totals before and after."""
        await self.ledger.cancel_job(run)
        before = (await self.run(run.principal, run.name)).own.totals
        await self.ledger.cancel(caller.principal, run, abandon=abandon)
        self._buyer.announce(run.source)
        deadline = time.monotonic() + _CANCEL_SECONDS
        while (after := (await self.run(run.principal, run.name)).own.totals).held_queries:
            if time.monotonic() > deadline:
                break
            await asyncio.sleep(0.1)
        return before, after

    async def correct(
        self, principal: str, name: str, question: Question, new: Answer | None, reason: str
    ) -> None:
        """Replace a source's answer to a question, or for `None` withdraw it."""
        source = self.source(name)
        if isinstance(question, Block):
            raise InvalidInput("pulls are samples, not facts, so they cannot be corrected")
        if len(set(ids := items_of(question))) < len(ids):
            raise InvalidInput("a pair must have two different ids")
        _check_kinds(name, source, [question])
        await source.fingerprint(ids)  # which refuses unknown ones
        if new and isinstance(question, str):
            new = Answer(label := as_label(source, new.value))
            if source.label_set is None and label is not None:
                sample = await self.ledger.nearest_label(name, source.version, str(label))
                new = Answer(in_kind(label, sample))
        elif new and not isinstance(new.value, bool | None):
            raise InvalidInput("the answer about a pair is true or false")
        (item,) = await items_now(source, [question])
        await self.ledger.correct(acting(principal, name, source.version), item, new, reason)

    async def start_recovery(
        self, run: RunKey, inputs: Mapping[str, str], seed: int | None, ids: list[str]
    ) -> int:
        """Pin a recovery to a run, with the cached answers for `ids` to start from."""
        source, ledger = self.source(run.source), self.ledger
        # The ledger keeps this to itself. Shown to a caller, it could betray one item's label.
        fingerprint, pairs = await source.fingerprint(ids), source.pairs_only
        wanted, (size, _) = await asyncio.to_thread(set, ids), await ledger.checkpoint()
        cached = await ledger.cached(run, wanted, time.time(), source.cache_for, pairs=pairs)
        current = await items_now(source, [item.question for item in cached])
        known = {
            then.question: None for then, now in zip(cached, current, strict=True) if then == now
        }
        recovery = Recovery(inputs, seed, wanted, pairs, fingerprint, list(known), size)
        return await ledger.start_recovery(run, recovery)


def _check_kinds(name: str, source: Source, questions: Sequence[Question]) -> None:
    arms = Counter(question.arm for question in questions if isinstance(question, Block))
    if source.pairs_only and any(isinstance(question, str) for question in questions):
        raise InvalidInput(f"the source {name!r} answers only same-cluster questions")
    if not source.dimension:
        if arms:
            raise InvalidInput(f"the source {name!r} has items, not arms, so it cannot be pulled")
    elif arms.total() < len(questions):
        raise InvalidInput(f"the source {name!r} has arms, which can only be pulled")
    elif len(arms) < len(questions):
        raise InvalidInput(
            f"a batch may pull an arm once, but has {arms.most_common(1)[0][0]!r} twice"
        )
    elif len(arms) > (most := MAX_NUMBERS // source.dimension):
        raise InvalidInput(
            f"a batch may pull {most:,} arms of {name!r}, but this has {len(arms):,}"
        )
