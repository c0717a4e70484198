"""What all the steps of one clustering share, and the ways in which they pull."""

from collections.abc import Generator
from typing import TypeAlias, TypeVar

import numpy as np

from .._types import Clusters, Floats, Rows
from ._noise import NoiseWatch
from ._options import ArmOptions
from ._samples import Round, Samples

T = TypeVar("T")

_FIRST_TWINS = 12

Plan: TypeAlias = Generator[tuple[Rows, Floats], Round, T]
"""A procedure that yields the arms and counts that it wants, and is sent each round that is bought.

That may be another round than it wanted, as when a recorded one is replayed.
"""


class Trial:
    """One clustering under way. The machine adds each round to `samples` before a plan sees it."""

    def __init__(
        self, options: ArmOptions, order: Rows, dimension: int, rng: np.random.Generator
    ) -> None:
        self.options, self.rng = options, rng
        self.order = order
        """All arms, shuffled."""
        self.samples = Samples(len(order), dimension)
        self.noise = NoiseWatch(options, len(order), dimension)

        # How far it has come, for progress and for a result that is cut short.
        self.representatives: list[int] = []
        self.labels: Clusters | None = None
        self.settled = 0
        self.inspecting = False

    def led_by(self, representatives: list[int], arms: Rows) -> Rows:
        """Return the representatives, and then the rest of `arms`."""
        return np.append(representatives, arms[~np.isin(arms, representatives)])

    def nearest_labels(self) -> Clusters:
        """Give each arm the number of the representative that it is nearest to."""
        labels: Clusters = self.samples.compare(self.representatives)[0].argmin(axis=1)
        labels[self.representatives] = np.arange(len(self.representatives))
        return labels

    def pull(self, counts: Floats) -> Plan[Round]:
        """Ask for `counts`, which has a place for every arm, and accept any round."""
        arms = np.flatnonzero(counts)
        round = yield arms, counts[arms]
        self.noise.add(round)
        return round

    def pull_twice(self, arms: Rows, counts: Floats | float) -> Plan[tuple[Round, Round]]:
        """Insist on two rounds of just these pulls: two independent estimates of each mean."""
        counts = np.broadcast_to(counts, arms.shape)
        twins: list[Round] = []
        while len(twins) < 2:
            round = yield arms, counts
            if np.array_equal(round.arms, arms) and np.array_equal(round.counts, counts):
                twins.append(round)
        self.noise.add_twins(*twins)
        return twins[0], twins[1]

    def vet_sigma(self) -> Plan[None]:
        """Buy twin pulls until sigma is refused, or is shown to be about right."""
        size = _FIRST_TWINS
        while self.noise.in_doubt:
            yield from self.pull_twice(np.sort(self.order[:size]), 1)
            size = min(size + size // 2, len(self.order))
