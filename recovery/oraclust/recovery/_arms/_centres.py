"""Guesses the groups and their centres. The guesses steer bets and pulls, and prove nothing."""

from typing import NamedTuple

import numpy as np
import scipy

from .._types import Floats
from ._samples import Samples

_STEPS = 3
_LEAST_SIGNAL = 0.05


class Guess(NamedTuple):
    """The k centres, and how likely each of the n arms is to belong to them."""

    basis: Floats
    """Shape (d, r): orthonormal, and spanning the differences between the centres."""
    centres: Floats
    """Shape (k, r), in that basis."""
    scores: Floats
    """Shape (n, k): the logarithm of each probability, up to a constant for each arm."""


class Centres:
    """Expectation-maximisation, in which the j-th representative is pinned to group j."""

    def __init__(self, samples: Samples, representatives: list[int]) -> None:
        self._samples, self._pinned = samples, representatives
        self._shares = np.zeros((len(samples.pulls), len(representatives)))
        self._shares[representatives] = np.eye(len(representatives))

    def refit(self) -> Guess:
        """Return the guess from all pulls so far."""
        variances = self._samples.variances()
        for _ in range(_STEPS):
            guess = self._step(variances)
            self._shares = scipy.special.softmax(guess.scores, axis=1)
        return guess

    def _step(self, variances: Floats) -> Guess:
        samples, shares = self._samples, self._shares
        pulls, totals = samples.pulls[:, None], samples.pulls @ shares
        means = (shares * pulls).T @ samples.means / totals[:, None]
        errors = ((variances + 1e-6) * samples.pulls) @ shares**2 / totals**2
        basis, smoother = _denoising(means, errors)
        centres = smoother @ means @ basis

        # An arm's own noise has drawn the centres towards it, so that much of its fit is an echo.
        echo = samples.dimension * variances[:, None] * (shares / totals) @ smoother.T
        misfit = (
            scipy.spatial.distance.cdist(samples.means @ basis, centres, "sqeuclidean") / 2 + echo
        )
        sizes = (samples.pulls > 0) @ shares
        scores = np.log(sizes) - misfit * pulls / (1 + pulls / totals.mean())
        scores[self._pinned] = np.where(np.eye(len(totals)), 0, -1e300)
        return Guess(basis, centres, scores)


def _denoising(means: Floats, errors: Floats) -> tuple[Floats, Floats]:
    """Return a basis for noisy `means`, and the k × k matrix that draws them together.

    Noise alone sets means apart: in units of their `errors`, it adds d to each squared singular
    value. Each principal direction is shrunk by that share, as in James and Stein's estimator.
    """
    scale, weights = np.sqrt(errors)[:, None], 1 / errors / np.sum(1 / errors)
    left, singular, right = np.linalg.svd((means - weights @ means) / scale, full_matrices=False)
    signal = np.maximum(1 - means.shape[1] / np.maximum(singular**2, 1e-12), _LEAST_SIGNAL)
    shrinking = (scale * left * signal) @ (left / scale).T
    return right.T, weights + shrinking @ (np.eye(len(means)) - weights)
