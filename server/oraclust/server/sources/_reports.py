"""What a source says: of one question by a report, and of a whole call by an exception."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from oraclust.errors import SourceFailed
from oraclust.wire import Money, Value


class Answer(NamedTuple):
    """A label, a verdict on a pair, a block's mean, or `None` for "cannot say". It is charged."""

    value: Value
    reference: str = ""
    """The vendor's own name for the work."""
    annotator: str = ""
    cost: Money | None = None
    """What a metered source charged. `None` is the whole price."""


@dataclass(frozen=True)
class Failed:
    """No answer, and for certain no charge. Callers and the audit log both see `reason`."""

    reason: str


@dataclass(frozen=True)
class Lost:
    """No answer is to be had, but the source may have charged. `cost` is as for an answer."""

    reason: str
    cost: Money | None = None


@dataclass(frozen=True)
class Pending:
    """The source has the question and is still at work. The server will look it up again."""


Report: TypeAlias = Answer | Failed | Lost | Pending


class Rejected(SourceFailed):
    """For certain, the call had no effect. If that is `transient`, it is tried again soon."""

    def __init__(self, reason: str, *, transient: bool = False) -> None:
        super().__init__(reason)
        self.transient = transient


class Busy(Rejected):
    """A rate limit. All calls wait for `seconds`, or for `None` a growing time, and go on."""

    def __init__(self, seconds: float | None = None) -> None:
        super().__init__("it asks for fewer calls, so the server waits", transient=True)
        self.seconds = seconds
