"""What goes into the ledger and comes out of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, TypeAlias

from oraclust.wire import Question, Reply

from ..sources import Answer, Failed, Lost


class RunKey(NamedTuple):
    """What never changes about a run."""

    id: int
    principal: str
    name: str
    source: str
    source_version: str


class Limits(NamedTuple):
    """A budget in each unit, or `None` for no limit."""

    queries: int | None = None
    money: int | None = None


@dataclass(frozen=True)
class Run:
    """A run as it stands. Money is in millionths."""

    key: RunKey
    limits: Limits
    queries: int
    cached: int
    cost: int
    held_queries: int
    held_cost: int
    held_since: str = ""
    """When the oldest open purchase was made."""
    trouble: str = ""
    """What holds up one of them."""


class Item(NamedTuple):
    """A question, with a digest of what its items hold now: together, its place in the cache.

    A block of pulls has its run in the digest's place.
    """

    question: Question
    content: str


class Round(NamedTuple):
    """A batch's place in its run's recovery, and the budget for which that round was planned."""

    number: int
    room: int | None = None
    seed: int | None = None
    """Of the recovery that it belongs to, if the caller says."""


@dataclass(frozen=True)
class Batch:
    """Distinct questions from one request, at `price` millionths a query."""

    run: RunKey
    request_id: str
    items: list[Item]
    price: int
    round: Round | None = None
    cache_for: float | None = None
    since: int | None = None
    """For a batch that is waiting, the size of the log when it was first admitted."""


@dataclass(frozen=True)
class Admission:
    """What the ledger made of a batch. Questions in neither field must be admitted again later."""

    replies: dict[Question, Reply] = field(default_factory=dict)
    reserved: Mapping[str, Question] = field(default_factory=dict)
    """New purchases by key, for the caller to send."""
    size: int = 0
    """Of the log."""


class Stage(StrEnum):
    """How far an open purchase has come."""

    QUEUED = "queued"
    """For certain, the source does not have it."""
    SENT = "sent"
    """It may."""
    PENDING = "pending"
    """It has said that it does."""
    MISSING = "missing"
    """It had said so, and now does not know the key."""

    @property
    def in_doubt(self) -> bool:
        """Whether trouble at this stage fails those who wait, instead of delaying them."""
        return self in (Stage.SENT, Stage.MISSING)


class Orphan(NamedTuple):
    """An open purchase that no server was attending to."""

    item: Item
    source_version: str
    stage: Stage
    cancelled: bool


@dataclass(frozen=True)
class Interrupted:
    """The server stopped before the answer came. Whoever is waiting may simply buy again."""

    sent: bool
    """If so, and a price was held, it is charged as lost."""
    reason: str = "the server stopped during the purchase"


@dataclass(frozen=True)
class Unsettled:
    """The purchase stays open at `stage`, to be looked up after `wait` seconds."""

    stage: Stage
    wait: float
    reason: str = ""
    """Why the source could not be asked about it."""


Verdict: TypeAlias = Answer | Failed | Lost | Interrupted | Unsettled
