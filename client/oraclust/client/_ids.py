"""Checks the user's ids, once, at the edge."""

from collections.abc import Iterable, Set
from numbers import Integral
from typing import TypeAlias

from oraclust.errors import InvalidInput
from oraclust.wire import MAX_IDS, check_ids

Id: TypeAlias = str | int


def as_ids(ids: Iterable[Id]) -> list[str]:
    """Return `ids` as strings. An integer stands for its digits."""
    if isinstance(ids, str | bytes | Set) or not isinstance(ids, Iterable):
        raise InvalidInput(f"ids must be a list of strings, not {ids!r:.80}")
    given = list(ids)
    if odd := [t for t in set(map(type, given)) if t is bool or not issubclass(t, str | Integral)]:
        row = next(row for row, item in enumerate(given) if type(item) in odd)
        raise InvalidInput(f"the id in row {row} is {given[row]!r:.80}, not a string or an integer")
    texts = list(map(str, given))
    check_ids(texts)
    return texts


def as_row_ids(ids: Iterable[Id], rows: int) -> list[str]:
    """Return `ids` as strings, one for each of `rows` points and no two alike."""
    texts = as_ids(ids)
    if len(texts) != rows:
        raise InvalidInput(f"X has {rows:,} rows, but there are {len(texts):,} ids")
    if rows > MAX_IDS:
        raise InvalidInput(f"a recovery may have {MAX_IDS:,} items, but this has {rows:,}")
    if len(set(texts)) < rows:
        first: dict[str, int] = {}
        row = next(row for row, item in enumerate(texts) if first.setdefault(item, row) != row)
        raise InvalidInput(
            f"the id {texts[row]!r} in row {row} is a duplicate of row {first[texts[row]]}'s"
        )
    return texts
