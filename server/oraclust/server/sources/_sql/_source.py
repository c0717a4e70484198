"""Reads labels and points with the configured queries."""

import asyncio
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from decimal import Decimal
from hashlib import sha256
from operator import itemgetter
from statistics import mode
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from oraclust.errors import InvalidInput
from oraclust.wire import MAX_IDS, Question, Value, check_ids, items_of

from .._reports import Answer, Failed, Rejected, Report
from .._source import Points, Source
from ._database import BadValue, Database

_WORTH_A_SCAN = 50_000  # ids


class Queries(NamedTuple):
    """The first column of each is the id."""

    meaning: object
    labels: sa.Executable
    """Of the items `:ids`."""
    points: sa.Executable | None
    ids: tuple[sa.Executable, sa.Executable] | None = None
    """Those among `:ids` that exist, and all."""


class SqlSource(Source):
    """Rows change unseen, so by default no run gets another's answers. NULL is "cannot say"."""

    cache_for = 0.0
    batch_size, max_concurrent = 500, 4  # a pair has two ids, and Oracle's lists end at 1,000

    def __init__(self, database: Database, queries: Queries) -> None:
        self._database, self._queries, self.secrets = database, queries, database.secrets
        definition = json.dumps([database.place, queries.meaning])
        self.version = sha256(definition.encode()).hexdigest()[:16]

    async def ask(self, questions: Mapping[str, Question]) -> dict[str, Report]:
        ids = list({item: None for question in questions.values() for item in items_of(question)})
        labels = defaultdict(list)
        for item, label in await self._in_time(ids):
            labels[_as_id(item)].append(label)
        return {key: _report(question, labels) for key, question in questions.items()}

    async def look_up(self, keys: Sequence[str]) -> dict[str, Report]:
        return {}  # a read leaves nothing behind, so it is simply made again

    async def fingerprint(self, ids: Sequence[str]) -> str:
        if self._queries.ids:
            found = await asyncio.to_thread(self._existing, ids, *self._queries.ids)
            if missing := next((item for item in ids if item not in found), None):
                raise InvalidInput(f"unknown id {missing!r}: the table has no such row")
        return ""

    async def points(self) -> Points:
        if self._queries.points is None:
            return await super().points()
        return await asyncio.to_thread(self._points, self._queries.points)

    async def check(self) -> str:
        await self._in_time(["0"])
        if self._queries.points is None:
            return "the query runs"
        ids, features, *_ = await self.points()
        if not await self._in_time(ids[:: len(ids) // self.batch_size + 1]):
            raise Rejected(f"the query finds no label for the points' ids, such as {ids[0]!r}")
        return f"the queries run: {len(ids):,} points with {len(features):,} features"

    async def close(self) -> None:
        await asyncio.to_thread(self._database.close)

    async def _in_time(self, ids: Sequence[str]) -> list[Any]:
        """Return the labels' rows. The time limit is for databases that cannot keep one."""
        timeout = self._database.timeout
        try:
            async with asyncio.timeout(2 * timeout):
                return await asyncio.to_thread(self._rows, self._queries.labels, ids, 2)
        except TimeoutError:
            raise Rejected(f"the query took more than {timeout:g} s") from None

    def _rows(self, query: sa.Executable, ids: Sequence[str], width: int) -> list[Any]:
        """Return the rows for `ids`, leaving out those that no row could have."""
        try:
            with self._database.reading() as connection:
                result = connection.execute(query, {"ids": self._database.spellings(ids)})
                if not result.returns_rows or len(result.keys()) != width:
                    raise Rejected("the query must select two columns: the id, then the label")
                return list(result)
        except BadValue as error:
            if half := len(ids) // 2:
                return self._rows(query, ids[:half], width) + self._rows(query, ids[half:], width)
            if ids[0] in str(error) or "\0" in ids[0]:
                return []
            raise

    def _existing(self, ids: Sequence[str], some: sa.Executable, all: sa.Executable) -> set[str]:
        if len(ids) < _WORTH_A_SCAN:
            size = self.batch_size
            parts = (self._rows(some, ids[at : at + size], 1) for at in range(0, len(ids), size))
            return {_as_id(row[0]) for part in parts for row in part}
        with self._database.scanning(all) as rows:
            return set(ids).intersection(map(_as_id, rows.scalars()))

    def _points(self, query: sa.Executable) -> Points:
        keys: list[Any] = []
        blocks = []
        with self._database.scanning(query) as result:
            features = list(result.keys())[1:]
            for rows in result.partitions():
                keys += map(itemgetter(0), rows)
                blocks.append(_numbers(rows, features))
                if len(keys) > MAX_IDS:
                    raise InvalidInput(f"the source has more than {MAX_IDS:,} points")
        if not (keys and features) or None in keys:
            raise InvalidInput("the points need at least one row, each with an id and features")
        if len(set(map(type, keys))) > 1:
            keys = list(map(str, keys))
        order = sorted(range(len(keys)), key=keys.__getitem__)  # a scan's own order may vary
        check_ids(ids := [_as_id(keys[row]) for row in order])
        if len(set(ids)) < len(ids):
            raise InvalidInput(f"the points have more than one row for the id {mode(ids)!r}")
        return Points(ids, features, np.concatenate(blocks)[order])


def _numbers(rows: Sequence[Sequence[Any]], features: Sequence[str]) -> Any:
    keys, *columns = zip(*rows, strict=True)
    values = np.empty((len(rows), len(features)))
    for at, (name, column) in enumerate(zip(features, columns, strict=True)):
        try:
            values[:, at] = column
        except (TypeError, ValueError):
            raise InvalidInput(f"the feature {name!r} is not a column of numbers") from None
        if (bad := np.flatnonzero(np.isinf(values[:, at]))).size:
            raise InvalidInput(f"the feature {name!r} of the id {keys[bad[0]]} is infinite")
    return values


def _as_id(key: object) -> str:
    return str(key).rstrip(" ")  # CHAR(n) pads


def _report(question: Question, found: Mapping[str, list[Any]]) -> Report:
    for item in items_of(question):
        if (count := len(found[item])) != 1:
            return Failed(
                f"the database has {count or 'no'} rows for the id {item!r}. Give it one, with "
                "NULL if it has no label, or supply the answer with `oraclust correct`."
            )
    first, *second = (_as_label(found[item][0]) for item in items_of(question))
    if not second:
        return Answer(first)
    return Answer(None if None in (first, *second) else first == second[0])


def _as_label(cell: Any) -> Value:
    if cell is None or isinstance(cell, int):
        return cell
    if isinstance(cell, float | Decimal):
        if not Decimal(cell).is_finite():
            return None
        if cell == int(cell):
            return int(cell)
    return str(cell).strip() or None
