"""What goes into the ledger and comes out of it."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, TypeAlias

from oraclust.wire import Question, Reply

from ..sources import Answer, Failed, Lost

EVERYONE = "*"
"""In the place of a principal."""
NO_RUN = 0
"""In the place of a run's id."""


class RunKey(NamedTuple):
    """What never changes about a run."""

    id: int
    principal: str
    name: str
    source: str
    source_version: str


def acting(principal: str, source: str = "", version: str = "") -> RunKey:
    """Return what stands for a run in an entry that belongs to none."""
    return RunKey(NO_RUN, principal, "", source, version)


class Limits(NamedTuple):
    """A budget in each unit, or `None` for no limit."""

    queries: int | None = None
    money: int | None = None

    def over(self, old: "Limits") -> "Limits":
        """Return these limits, with `old` ones in the place of `None`."""
        return Limits(*(o if n is None else n for o, n in zip(old, self, strict=True)))


class Totals(NamedTuple):
    """What entries and open purchases add up to. Money is in millionths."""

    queries: int
    cached: int
    cost: int
    held_queries: int
    held_cost: int

    @property
    def committed(self) -> tuple[int, int]:
        """The queries and the money that count against limits."""
        return self.queries + self.held_queries, self.cost + self.held_cost


class Account(NamedTuple):
    """A run, a principal or a source, as budgets see it."""

    scope: str
    owner: str
    limits: Limits
    totals: Totals


@dataclass(frozen=True)
class Run:
    """A run as it stands."""

    key: RunKey
    own: Account
    spanning: list[Account]
    """Its principal's and its source's, unless none has a limit."""
    held_since: str = ""
    """When the oldest open purchase was made."""
    trouble: str = ""
    """What holds up one of them."""

    @property
    def room(self) -> Limits:
        """What all its budgets leave."""
        left = [
            [
                limit if limit is None else max(0, limit - used)
                for limit, used in zip(a.limits, a.totals.committed, strict=True)
            ]
            for a in (self.own, *self.spanning)
        ]
        units = zip(*left, strict=True)
        return Limits(*(min((n for n in unit if n is not None), default=None) for unit in units))


class Token(NamedTuple):
    """A credential, less its secret."""

    id: str
    principal: str
    roles: list[str]
    create_time: str
    revoke_time: str


class JobState(StrEnum):
    """How far a job has come."""

    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"

    @property
    def active(self) -> bool:
        """Whether it has yet to end."""
        return self in (JobState.QUEUED, JobState.RUNNING)


class Job(NamedTuple):
    """A run's job. Its `spec` and `report` are the protocol's messages, as JSON."""

    run: RunKey
    spec: str
    state: JobState
    report: str


class Erasure(NamedTuple):
    """What was removed with an item."""

    source: str
    entries: int
    results: int
    references: list[str]
    keys: list[str]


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


class Recovery(NamedTuple):
    """A recovery that is to start or to resume."""

    inputs: Mapping[str, str]
    seed: int | None
    ids: Set[str]
    pairs: bool
    fingerprint: str
    """Of those items, as the source has them."""
    known: Sequence[Question]
    """What the cache can answer about them, which becomes round 0."""
    size: int
    """Of the log, before the cache was read."""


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
