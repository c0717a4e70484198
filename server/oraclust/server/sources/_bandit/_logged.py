"""Arms whose samples were observed beforehand."""

from collections.abc import Sequence

import numpy as np

from oraclust.wire import Block

from .._reports import Answer, Failed, Report
from ._arms import Arms, Floats


class LoggedArms(Arms):
    """Row i of `observations` is a sample of `arms[i]`.

    With a `seed` they are shuffled: the first rows of a sorted log would misrepresent their arm.
    """

    def __init__(self, arms: Sequence[str], observations: Floats, seed: int | None) -> None:
        rows: dict[str, int] = {}
        owners = np.array([rows.setdefault(arm, len(rows)) for arm in arms])
        order = np.arange(len(owners))
        if seed is not None:
            np.random.default_rng(seed).shuffle(order)
        grouped = observations[order[np.argsort(owners[order], kind="stable")]]
        ends = np.cumsum(np.bincount(owners))
        super().__init__(list(rows), observations.shape[1], grouped, repr(ends.tolist()))
        self._samples = np.split(grouped, ends[:-1])

    def draw(self, row: int, block: Block) -> Report:
        samples, end = self._samples[row], block.first + block.count
        if end > len(samples):
            return Failed(
                f"the arm {block.arm!r} has run out: the log has {len(samples):,} observations of "
                f"it, the run has used {block.first:,}, and it asks for {block.count:,} more. "
                "Log more, and start a new run."
            )
        return Answer(samples[block.first : end].mean(axis=0))
