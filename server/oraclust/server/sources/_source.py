"""What the server needs of a source."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oraclust.errors import InvalidInput
from oraclust.wire import MAX_BATCH, Money, Question

from ._reports import Report


class Points(NamedTuple):
    """A source's items with their features, and without their labels."""

    ids: Sequence[str]
    features: Sequence[str]
    values: NDArray[np.floating[Any]]
    """NaN where one is missing."""
    categorical: Sequence[str] = ()
    """The features whose values only number their categories, from 0."""


class Source(ABC):
    """Answers questions. Only `version` and `ask` are required."""

    version: str
    """Must change whenever the answers change their meaning: the cache is kept by version."""

    price: Money = 0
    """Of one query."""

    metered = False
    """Whether each answer states its cost. `price` is then the most, and twice that for a pair."""

    label_set: Sequence[str | int] | None = None
    """If set, any other label is refused."""

    cache_for: float | None = None
    """Seconds for which other runs may use an answer. `None` is for ever."""

    batch_size = MAX_BATCH
    """The most questions or keys in one call."""
    max_concurrent = 16
    """The most calls at once."""
    max_per_minute: float | None = None
    """The most questions that it is sent."""
    poll_every = 1.0
    """Seconds between look-ups of a pending question."""

    secrets: Collection[str] = ()
    """Text that the server blanks out of whatever the source says."""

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

    kind = ""
    """Its kind in a configuration."""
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

        If this leaves a key out, or raises anything but `Rejected`, those purchases are in doubt:
        see `look_up`. The server sets no time limit, so the source sets its own.
        """

    async def look_up(self, keys: Sequence[str]) -> Mapping[str, Report] | None:
        """Say what became of purchases, leaving out the keys that never arrived.

        `None` means that the source cannot tell. If it has a price, they are then charged as lost.
        """
        return None

    async def cancel(self, keys: Sequence[str]) -> Mapping[str, Report] | None:
        """Withdraw what can be, and report it as `Failed`. Otherwise this is like `look_up`.

        It should also bar the keys that have not arrived. `None` means that it cannot withdraw.
        """
        return None

    async def check(self) -> str:
        """Test the connection without buying or creating anything, and say what was found."""
        return "ready" if self.size is None else f"{self.size:,} items"

    async def close(self) -> None:
        """Let go of connections. The source may be used again later, in another event loop."""
        return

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
