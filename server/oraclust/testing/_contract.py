"""What the server relies on, tested on the source itself and through a real server."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from oraclust.client import Run, connect
from oraclust.errors import InvalidInput, SourceFailed
from oraclust.server import open_source, serve_in_background
from oraclust.server.sources import Answer, Failed, Pending, Report, Source
from oraclust.wire import Block, Pair, Question, check_name, to_micros

T = TypeVar("T")

_GLANCE_SECONDS = 0.05
_UNKNOWN_ID = "987654321"


@dataclass(frozen=True)
class Example:
    """A source to test, and what it should say."""

    settings: Mapping[str, Any] | Callable[[], Source]
    """Its table in a configuration, or a function that makes it."""
    labels: Mapping[str, Any]
    """The labels of three or more items, two of them equal. For arms, their noiseless means."""
    work: Callable[[], object] = lambda: None
    """Does whatever the source is waiting for. It is called again and again while a test waits."""

    def open(self) -> Source:
        """Return a new source, as after a restart."""
        return self.settings() if callable(self.settings) else open_source(self.settings)

    def questions(self, source: Source) -> dict[Question, Any]:
        """Return questions of the source's main kind, with their answers."""
        if source.dimension:
            return {Block(arm, 1): list(mean) for arm, mean in self.labels.items()}
        return self.pairs() if source.pairs_only else dict[Any, Any](self.labels)

    def pairs(self) -> dict[Question, Any]:
        """Return every pair, with its answer."""
        pairs = combinations(sorted(self.labels), 2)
        return {Pair(a, b): self.labels[a] == self.labels[b] for a, b in pairs}

    def awaited(self, call: Callable[[], T]) -> T:
        """Return the result of `call`, doing the source's work meanwhile."""
        pool = ThreadPoolExecutor(1)
        result = pool.submit(call)
        pool.shutdown(wait=False)
        while wait([result], _GLANCE_SECONDS).not_done:
            self.work()
        return result.result()


class SourceContract:
    """Subclass this in a pytest module, and define a fixture `example` that gives an `Example`.

    The tests ask real questions, so point them at a test account.
    """

    def test_it_describes_itself_alike_after_a_restart(self, example: Example) -> None:
        async def described(source: Source) -> object:
            ids = list(example.labels)
            contents = await source.contents(ids)
            assert len(contents) == len(ids)
            price = to_micros("price", source.price)
            return (
                check_name("version", source.version),
                price,
                contents,
                await source.fingerprint(ids),
            )

        assert _using(example, described) == _using(example, described)

    def test_its_check_passes(self, example: Example) -> None:
        assert _using(example, lambda source: source.check())

    def test_it_does_not_know_a_key_that_it_never_got(self, example: Example) -> None:
        assert not _using(example, lambda source: source.look_up([secrets.token_hex(16)]))

    def test_a_key_that_is_sent_twice_has_one_answer_after_a_restart(
        self, example: Example
    ) -> None:
        key = secrets.token_hex(16)
        question, answer = next(iter(example.questions(example.open()).items()))

        async def answered(source: Source) -> Report:
            report = (await source.ask({key: question}))[key]
            while isinstance(report, Pending):
                await asyncio.sleep(_GLANCE_SECONDS)
                reports = await source.look_up([key])
                assert reports, "a pending key must be found"
                report = reports[key]
            return report

        first, second = (example.awaited(lambda: _using(example, answered)) for _ in range(2))
        found = _using(example, lambda source: source.look_up([key])) or {key: second}
        for report in first, second, found[key]:
            assert isinstance(report, Answer)
            assert str(np.asarray(report.value).tolist()) == str(answer)
        if found[key] is not second and isinstance(first, Answer) and isinstance(second, Answer):
            assert first.reference == second.reference, "the repeat made a second job"

    def test_what_it_cancels_is_never_answered(self, example: Example) -> None:
        key = secrets.token_hex(16)

        async def fate(source: Source) -> tuple[Report | None, Report | None]:
            if await source.cancel([secrets.token_hex(16)]) is None:
                return None, None
            await source.ask({key: next(iter(example.questions(source)))})
            said = (await source.cancel([key]) or {}).get(key)
            await asyncio.to_thread(example.work)
            return said, (await source.look_up([key]) or {}).get(key)

        said, later = _using(example, fate)
        assert isinstance(said, Answer | Pending) or isinstance(later, Failed | None)

    def test_its_answers_are_right_and_bought_once(self, example: Example, tmp_path: Path) -> None:
        expected = example.questions(source := example.open())
        with _run(source, tmp_path) as run:
            assert example.awaited(lambda: _ask(run, expected)) == list(expected.values())
        with _run(example.open(), tmp_path) as run:
            assert example.awaited(lambda: _ask(run, expected)) == list(expected.values())
            usage = run.usage()
        bought = len(expected) * (2 if source.dimension else 1)  # pulls are never cached
        assert (usage.queries, usage.held_queries) == (bought, 0)

    def test_it_answers_pairs_unless_it_has_arms(self, example: Example, tmp_path: Path) -> None:
        expected, source = example.pairs(), example.open()
        with _run(source, tmp_path) as run:
            said = example.awaited(lambda: _or_error(run, expected))
        assert isinstance(said, InvalidInput) if source.dimension else said == [*expected.values()]

    def test_an_unknown_id_is_an_error_and_free(self, example: Example, tmp_path: Path) -> None:
        source = example.open()
        question: Question = _UNKNOWN_ID
        if source.dimension or source.pairs_only:
            other = next(iter(example.labels))
            question = Block(_UNKNOWN_ID, 1) if source.dimension else Pair(_UNKNOWN_ID, other)
        with _run(source, tmp_path) as run:
            said = example.awaited(lambda: _or_error(run, {question: None}))
            assert _UNKNOWN_ID in str(said), f"the id {_UNKNOWN_ID} must be refused by name: {said}"
            assert (run.usage().queries, run.usage().held_queries) == (0, 0)


def _using(example: Example, use: Callable[[Source], Awaitable[T]]) -> T:
    async def used(source: Source) -> T:
        try:
            return await use(source)
        finally:
            await source.close()

    return asyncio.run(used(example.open()))


@contextmanager
def _run(source: Source, folder: Path) -> Iterator[Run]:
    config = {"ledger": f"sqlite:///{folder}/contract.db", "sources": {"source": source}}
    with serve_in_background(config) as server, connect(server.address) as client:
        yield client.open_run("contract", source="source", max_queries=1000)


def _ask(run: Run, questions: Mapping[Any, object]) -> Any:
    match next(iter(questions)):
        case Block():
            return run.pull([block.arm for block in questions], [1] * len(questions)).tolist()
        case Pair():
            return run.same_cluster(questions)
        case _:
            return run.labels(list(questions))


def _or_error(run: Run, questions: Mapping[Question, object]) -> object:
    try:
        return _ask(run, questions)
    except (InvalidInput, SourceFailed) as error:
        return error
