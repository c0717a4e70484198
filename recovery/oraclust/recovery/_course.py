"""The seam between the loop and its two modes: exact under an assumption, or certified without.

A course's state depends only on the points, the seed and its `learn` calls, so a recovery can be
rebuilt from its recorded rounds.
"""

from enum import IntEnum
from typing import NamedTuple, Protocol

import numpy as np

from ._types import Clusters, Floats, Rows


class Pace(NamedTuple):
    """What constrains the next round. `None` is no constraint."""

    room: int | None
    """Queries that the budget still allows."""
    batch_size: int | None
    rounds_left: int | None
    """Of those aimed for, this one included. Never less than 1."""


class Outlook(NamedTuple):
    """Where a course stands. `Progress` describes the fields."""

    settled: int
    checking: bool
    queries_left: int | None = None
    errors_left: float | None = None
    affordable_error: float | None = None


class Course(Protocol):
    """Decides what to ask, and what the answers show. It reads them from an array that it shares
    with the loop, and that holds each row's answered cluster.
    """

    @property
    def complete(self) -> bool:
        """Whether the goal is reached."""

    def next_rows(self, pace: Pace) -> Rows:
        """Return unasked rows, the most urgent first. The loop cuts them to its batch and room."""

    def implied(self, rows: Rows) -> Clusters:
        """Return the cluster that each unasked row must be in, or `OPEN`."""

    def remoteness(self, rows: Rows) -> Floats:
        """Score by row and answered cluster how unlikely they are to go together."""

    def prepare(self, pace: Pace) -> None:
        """Commit to the round that `next_rows` gave, just before its answers enter the array."""

    def learn(self, rows: Rows) -> None:
        """Take in the answers that have entered the array, or raise `Contradiction`."""

    def outcome(self) -> tuple[Clusters, float | None]:
        """Return each unasked row's cluster, and the share of wrong ones that is ruled out."""

    def doubts(self, clusters: Clusters) -> Floats:
        """Estimate for each unasked row the chance that it is not in its cluster."""

    def unresolved(self) -> float:
        """Return the number of rows that are open, or an estimate of the guesses that are wrong."""

    def outlook(self, pace: Pace) -> Outlook:
        """Return how far there is to go."""


class Stream(IntEnum):
    """The uses of one seed. A check is sound only if no other use shares its stream."""

    PICKING = 0
    SPOT_CHECKING = 1
    SETTING_UP = 2
    POOLING = 3
    PLANNING = 4
    STAGING = 5
    INFERRING = 6


def random_stream(seed: int, stream: Stream, *key: int) -> np.random.Generator:
    """Return a generator that is independent of those with another `stream` or `key`."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(stream.value, *key)))
