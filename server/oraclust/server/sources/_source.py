"""What the server needs of a source."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from oraclust.errors import InvalidInput
from oraclust.wire import Money, Question, Value


class Answer(NamedTuple):
    """A label, a verdict on a pair, a block's mean, or `None` for "cannot say". It is charged."""

    value: Value
    reference: str = ""
    """The vendor's own name for the work."""
    annotator: str = ""


@dataclass(frozen=True)
class Failed:
    """No answer, and for certain no charge. Callers and the audit log both see `reason`."""

    reason: str


@dataclass(frozen=True)
class Pending:
    """The source has the question and is still at work. The server will look it up again."""


Report: TypeAlias = Answer | Failed | Pending


class Points(NamedTuple):
    """A source's items with their features, and without their labels."""

    ids: Sequence[str]
    features: Sequence[str]
    values: NDArray[np.floating[Any]]


class Source(ABC):
    """Answers questions. Only `version` and `ask` are required."""

    version: str
    """Must change whenever the answers change their meaning: the cache is kept by version."""

    price: Money = 0
    """Of one query."""

    instant = False
    """Whether asking is immediate, and has no cost or effect outside. Such a source is read before
    the ledger is consulted, which saves a commit. It is still charged only for new answers.
    """

    slow = False
    """Whether each round of questions is a wait, as for people. Recoveries then use few rounds."""

    pairs_only = False
    """Whether it answers only same-cluster questions. Any other is refused before it is sent."""

    dimension: int | None = None
    """Set for a source of arms: the length of one sample. Its questions are all `Block`s, and its
    `points` give the arms' ids, with no features.
    """

    id_column: str | None = None
    label_column: str | None = None
    size: int | None = None
    """The number of items, if the source knows."""
    revision = ""
    """Changes when any item does, if the source can tell."""

    def __init_subclass__(cls) -> None:
        # Found only when it is called, the slip would count as a purchase that was lost.
        if not inspect.iscoroutinefunction(cls.ask):
            raise InvalidInput(f"{cls.__name__}.ask must be defined with `async def`")

    @abstractmethod
    async def ask(self, questions: Mapping[str, Question]) -> Mapping[str, Report]:
        """Answer `questions`, each under its key. A vendor should charge once for a key.

        If this raises, or leaves a key out, those purchases are in doubt: see `look_up`. The
        server sets no time limit, since an answer may take days: the source sets its own.
        """

    async def look_up(self, keys: Sequence[str]) -> Mapping[str, Report] | None:
        """Say what became of purchases, leaving out the keys that never arrived.

        `None` means that the source cannot tell. If it has a price, they are then charged as lost.
        """
        return None

    async def contents(self, ids: Sequence[str]) -> list[str]:
        """Return for each item a short digest of all that its answer depends on.

        Raises:
            InvalidInput: naming an id that the source does not have.
        """
        return [""] * len(ids)

    async def fingerprint(self, ids: Sequence[str]) -> str:
        """Return one digest of these items' contents, and raise as `contents` does."""
        return sha256("\n".join(await self.contents(ids)).encode()).hexdigest()

    async def points(self) -> Points:
        """Return the items with their features, or raise `InvalidInput` if there are none."""
        raise InvalidInput(
            "this source has no points of its own: supply the points, with their ids"
        )
