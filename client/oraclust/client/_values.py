"""What the server reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oraclust.errors import InvalidInput
from oraclust.recovery import Features
from oraclust.v1 import admin_pb2
from oraclust.v1 import oracle_pb2 as pb
from oraclust.wire import from_micros, optional


@dataclass(frozen=True)
class SourceInfo:
    """A source, as its server describes it."""

    name: str
    kind: str
    version: str
    price: Decimal
    """Of one query, or if it is `metered` the most that a label can cost."""
    metered: bool
    id_column: str | None
    label_column: str | None
    size: int | None
    """The number of its items, if it knows."""
    revision: str
    """Changes when any item does, if the source can tell."""
    slow: bool
    """Whether each round of questions is a wait."""
    pairs_only: bool
    """Whether it answers only same-cluster questions."""
    dimension: int | None
    """For a source of arms, the length of one sample."""

    def sample_length(self) -> int:
        """Return `dimension`, or raise `InvalidInput` if this is no source of arms."""
        if self.dimension is None:
            raise InvalidInput(f"the source {self.name!r} has items, not arms: it cannot be pulled")
        return self.dimension

    @classmethod
    def decode(cls, source: pb.Source) -> "SourceInfo":
        return cls(
            name=source.name,
            kind=source.kind,
            metered=source.metered,
            version=source.version,
            price=from_micros(source.price_micros),
            id_column=source.id_column or None,
            label_column=source.label_column or None,
            size=optional(source, "size"),
            revision=source.revision,
            slow=source.slow,
            pairs_only=source.pairs_only,
            dimension=optional(source, "dimension"),
        )


class Points(NamedTuple):
    """Items with their features: `values` has a row for each id and a column for each feature."""

    ids: list[str]
    features: list[str]
    values: NDArray[np.floating[Any]]
    """NaN where one is missing."""
    categorical: Sequence[str] = ()
    """The features whose values only number their categories."""

    @property
    def X(self) -> Features:
        """The points as `recover` takes them."""
        coded = {self.features.index(name): () for name in self.categorical}
        return Features(self.values, self.features, coded)


class Cancellation(NamedTuple):
    """What became of a run's pending questions, in queries."""

    withdrawn: int
    """At no charge."""
    charged: int
    """Answered before they could be withdrawn, or abandoned."""
    pending: int
    """Still with the source. The server keeps trying, and collects any answer that comes."""


@dataclass(frozen=True)
class Spending:
    """What was spent, and what may be. A limit of `None` is no limit."""

    queries: int
    """Questions that reached the source."""
    cached: int
    """Answers from the cache, which are free."""
    cost: Decimal
    held_queries: int
    """Questions that are with the source now. They count against the limits."""
    held_cost: Decimal
    max_queries: int | None
    max_cost: Decimal | None

    @property
    def queries_left(self) -> int | None:
        """What `max_queries` still allows."""
        if self.max_queries is None:
            return None
        return max(0, self.max_queries - self.queries - self.held_queries)

    @property
    def cost_left(self) -> Decimal | None:
        """What `max_cost` still allows."""
        if self.max_cost is None:
            return None
        return max(from_micros(0), self.max_cost - self.cost - self.held_cost)


@dataclass(frozen=True)
class Budget(Spending):
    """The limits of a principal or a source, with the totals of all its runs."""

    scope: str
    owner: str

    @classmethod
    def decode(cls, budget: admin_pb2.Budget) -> "Budget":
        return cls(*_spending(budget.usage, budget.limits), budget.scope, budget.owner)


@dataclass(frozen=True)
class RunUsage(Spending):
    """What a run has spent, and what it may still spend."""

    run: str
    principal: str
    source: str
    currency: str
    held_since: datetime | None
    """When the oldest pending question was asked."""
    trouble: str
    """If set, what holds up some of them."""
    room: tuple[int | None, Decimal | None]
    """The queries and the money that its own, its principal's and its source's budgets leave."""

    def affordable(self, price: Decimal) -> int | None:
        """Return how many more queries at `price` all budgets allow."""
        queries, money = self.room
        by_cost = int(money // price) if price and money is not None else None
        return min((n for n in (queries, by_cost) if n is not None), default=None)

    @classmethod
    def decode(cls, run: pb.Run) -> "RunUsage":
        since = run.usage.held_since
        return cls(
            *_spending(run.usage, run.limits),
            run=run.name,
            principal=run.principal,
            source=run.source,
            currency=run.currency,
            held_since=datetime.fromisoformat(since) if since else None,
            trouble=run.usage.trouble,
            room=_limits(run.room),
        )


def _spending(
    usage: pb.Usage, limits: pb.Limits
) -> tuple[int, int, Decimal, int, Decimal, int | None, Decimal | None]:
    cost, held_cost = from_micros(usage.cost_micros), from_micros(usage.held_cost_micros)
    return usage.queries, usage.cached, cost, usage.held_queries, held_cost, *_limits(limits)


def _limits(limits: pb.Limits) -> tuple[int | None, Decimal | None]:
    money = optional(limits, "max_cost_micros")
    return optional(limits, "max_queries"), None if money is None else from_micros(money)
