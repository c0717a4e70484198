"""A run's default name."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from numpy.typing import NDArray

from oraclust.client import SourceInfo


def run_name(
    source: SourceInfo,
    options: object,
    seed: int | None,
    ids: Sequence[str],
    points: NDArray[Any] | None = None,
) -> str:
    """Return a name that changes with all that a run pins, and not with its limits."""
    state = source.version, source.revision, source.slow, source.pairs_only
    digest = sha256(repr((*state, options, seed)).encode())
    digest.update("\n".join(ids).encode())
    if points is not None:
        digest.update(points.tobytes())
    return f"{source.name[:100]}-{digest.hexdigest()[:10]}"
