"""Arms with known means. A block of any length takes the same time to draw, exactly."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.random.bit_generator import ISeedSequence
from numpy.typing import NDArray

from oraclust.errors import InvalidInput
from oraclust.wire import Block

from .._reports import Answer
from ._arms import Arms, Floats

Noise: TypeAlias = Literal["gaussian", "bounded", "bernoulli"]

# A uniform number's binary digits are fair coins, so a sum of many has one binomial for each digit.
_DIGITS = 0.5 ** np.arange(1, 25)


class _Digest(ISeedSequence):
    """A seed that is well mixed already. NumPy's own mixing takes longer than a draw."""

    def __init__(self, text: bytes) -> None:
        self._bytes = blake2b(text).digest()

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> NDArray[Any]:
        return np.frombuffer(self._bytes, dtype, n_words)


class SimulatedArms(Arms):
    """`covariance` is for Gaussian noise, in place of `sigma`: one matrix, or one for each arm."""

    def __init__(
        self,
        ids: Sequence[str],
        means: Floats,
        noise: Noise,
        sigma: float,
        covariance: NDArray[Any] | None,
        seed: int,
    ) -> None:
        if noise == "bernoulli" and not 0 <= means.min() <= means.max() <= 1:
            raise InvalidInput(
                f"Bernoulli arms need means from 0 to 1, but these go from {means.min():.3g} to "
                f"{means.max():.3g}. Give a smaller gap, or other means."
            )
        n_arms, d = means.shape
        roots = np.empty(0) if covariance is None else _square_roots(covariance, n_arms, d)
        super().__init__(ids, d, means, roots, f"{noise} {sigma} {seed}")
        self._means, self._noise, self._sigma, self._seed = means, noise, sigma, seed
        self._roots = np.broadcast_to(roots, (n_arms, d, d)) if roots.size else None

    def draw(self, row: int, block: Block) -> Answer:
        where = repr((self._seed, block.run, row, block.first)).encode()
        rng = np.random.Generator(np.random.PCG64(_Digest(where)))  # type: ignore[arg-type]
        mean, count = self._means[row], block.count
        if self._noise == "bernoulli":
            return Answer(rng.binomial(count, mean) / count)
        if self._noise == "bounded":
            heads = rng.binomial(count, 0.5, (len(mean), len(_DIGITS)))
            return Answer(mean + self._sigma * (2 * heads / count - 1) @ _DIGITS)
        normal = rng.standard_normal(len(mean)) / count**0.5
        error = self._sigma * normal if self._roots is None else self._roots[row] @ normal
        return Answer(mean + error)


def _square_roots(covariance: NDArray[Any], n_arms: int, d: int) -> Floats:
    if covariance.shape not in [(d, d), (n_arms, d, d)] or covariance.dtype.kind not in "iuf":
        raise InvalidInput(
            f"the covariance must be numbers in the shape {(d, d)} or {(n_arms, d, d)}, "
            f"not {covariance.dtype} in {covariance.shape}"
        )
    if np.isfinite(covariance).all():
        variances, axes = np.linalg.eigh(covariance.astype(np.float64))
        roots: Floats = axes * np.sqrt(np.maximum(variances, 0))[..., None, :]
        scale = np.abs(covariance).max(axis=(-2, -1), keepdims=True)
        if np.all(np.abs(roots @ roots.mT - covariance) <= 1e-5 * scale):
            return roots
    raise InvalidInput("each covariance matrix must be finite, symmetric and positive semidefinite")
