"""What simulated and logged arms have in common."""

import asyncio
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from oraclust.errors import InvalidInput
from oraclust.wire import MAX_DIMENSION, Block, Question, check_ids

from .._reports import Report
from .._source import Points, Source

Floats: TypeAlias = NDArray[np.float64]


class Arms(Source):
    """A block's answer depends on nothing but the block, so it can be read again at no cost.

    The version is a digest of the ids and `definition`. A run cannot outlive a change to them,
    after which its positions would mean other samples.
    """

    instant = True

    def __init__(self, ids: Sequence[str], dimension: int, *definition: Floats | str) -> None:
        check_ids(ids)
        if dimension > MAX_DIMENSION:
            raise InvalidInput(f"a sample may have {MAX_DIMENSION:,} numbers, not {dimension:,}")
        self.dimension, self.size = dimension, len(ids)
        self._rows = {arm: row for row, arm in enumerate(ids)}
        digest = sha256(repr(ids).encode())
        for part in definition:
            digest.update(part.encode() if isinstance(part, str) else part.tobytes())
        self.version = digest.hexdigest()[:16]

    @abstractmethod
    def draw(self, row: int, block: Block) -> Report:
        """Answer a block of the arm in this row."""

    async def ask(self, questions: Mapping[str, Question]) -> dict[str, Report]:
        blocks = {key: block for key, block in questions.items() if isinstance(block, Block)}
        return await asyncio.to_thread(
            lambda: {key: self.draw(self._rows[block.arm], block) for key, block in blocks.items()}
        )

    async def contents(self, ids: Sequence[str]) -> list[str]:
        if unknown := [arm for arm in ids if arm not in self._rows]:
            raise InvalidInput(
                f"unknown arm {unknown[0]!r}: the source's ids are like {next(iter(self._rows))!r}"
            )
        return await super().contents(ids)

    async def points(self) -> Points:
        return Points(list(self._rows), [], np.empty((len(self._rows), 0)))
