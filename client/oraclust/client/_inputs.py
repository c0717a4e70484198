"""What defines a recovery, and the form in which it is pinned to a run."""

import json
import re
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oraclust.recovery import (
    ArmOptions,
    Features,
    Known,
    Label,
    Options,
    PointsLike,
    read_known,
    whole_number,
)

from ._ids import Id, as_row_ids


@dataclass(frozen=True)
class Inputs:
    """A recovery's inputs, checked."""

    points: NDArray[Any] | Features
    ids: list[str]
    options: Options
    known: dict[Any, Label | None]
    seed: int | None

    @classmethod
    def checked(
        cls,
        X: PointsLike,
        ids: Iterable[Id],
        options: Options,
        known: Known | None,
        seed: int | None,
    ) -> "Inputs":
        """Return the inputs, or raise `InvalidInput`."""
        points = options.points(X)
        rows = len(points)
        return cls(
            points,
            as_row_ids(ids, rows),
            options,
            read_known(known, rows),
            whole_number("seed", seed),
        )

    def pinned(self) -> dict[str, str]:
        """Return the form in which they are pinned."""
        cells = self.points.values if isinstance(self.points, Features) else self.points
        return described(self.options, self.ids) | {
            "shape": " × ".join(map(str, cells.shape)),
            "points": _points_digest(self.points),
            "known": _digest(list(self.known.items())) if self.known else "None",
        }


def described(options: Options | ArmOptions, ids: Sequence[str]) -> dict[str, str]:
    """Return options and ids in the form in which they are pinned."""
    return {name: _described(value) for name, value in vars(options).items()} | {
        "ids": _digest(ids)
    }


def _described(option: Any) -> str:
    """Return text that is the same in every process, and differs between different options."""
    if not hasattr(option, "get_params"):
        return _steady(option)
    settings = _steady(sorted(option.get_params().items()))
    return f"{type(option).__name__}, with settings of the digest {_digest(settings)[:16]}"


def _steady(value: object) -> str:
    """Return `repr(value)`, less what differs between processes: addresses, and a set's order."""
    if isinstance(value, np.ndarray):
        value = value.tolist()  # its own repr leaves out the middle
    text = repr(sorted(map(_steady, value)) if isinstance(value, Set) else value)
    return re.sub(r" at 0x[0-9a-f]+", "", text)


def _points_digest(points: NDArray[Any] | Features) -> str:
    if isinstance(points, Features):
        cells = points.values
        parts = [cells.data, cells.indices, cells.indptr] if points.sparse else [cells]
        plain = (np.nan_to_num(part.astype(float), nan=np.inf) for part in parts)  # NaNs vary
        return _digest([sorted(points.categories), *map(_points_digest, plain)])
    if points.dtype.kind == "f":
        return sha256(np.ascontiguousarray(points, f"<f{points.itemsize}").data).hexdigest()
    return _digest(list(map(_steady, points.tolist())))


def _digest(document: object) -> str:
    return sha256(json.dumps(document).encode()).hexdigest()
