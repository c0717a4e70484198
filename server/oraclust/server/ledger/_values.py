"""What goes into the ledger and comes out of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from oraclust.wire import Question, Reply

from ..sources import Answer, Failed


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


@dataclass(frozen=True)
class Batch:
    """Distinct questions from one request, at `price` millionths a query."""

    run: RunKey
    request_id: str
    items: list[Item]
    price: int
    round: Round | None = None


@dataclass(frozen=True)
class Admission:
    """What the ledger made of a batch. Questions in neither field must be admitted again later."""

    replies: dict[Question, Reply] = field(default_factory=dict)
    reserved: Mapping[str, Question] = field(default_factory=dict)
    """New purchases by key, for the caller to send."""


@dataclass(frozen=True)
class Lost:
    """The source may have charged, and there is no answer to be had."""

    reason: str


@dataclass(frozen=True)
class Unsettled:
    """The purchase stays open. `reason` is why its fate is in doubt, or empty if it is pending."""

    reason: str = ""


Verdict: TypeAlias = Answer | Failed | Lost | Unsettled
