"""Turns a model's confidence into the chance that it is wrong, from its record on asked rows.

For a guess at log-odds z, the chance is blind + (1 − blind) expit(alpha − beta z). The blind rate
is of errors that no confidence foretells, such as the oracle's own slips. Rows are chosen for
asking by their z and not by their truth, so the record is unbiased for this curve.

But while the model learns, nearly all asked rows are doubtful, and say little of the tail. Churn
does: the share of guesses that changed over the last quarter of the answers is close to the share
that is still wrong. An error caught where none was expected is very dear, so the chances are means
over the posterior of all curves on a grid, whose tail is heavier than the likeliest curve's.
"""

import numpy as np
from scipy.special import expit, softmax

from .._types import Floats, Mask, Rows

_LEVELS = np.sinh(np.linspace(-2, 3, 61)) * 2  # of log-odds, closest together around zero
_ALPHAS, _LOG_BETAS, _LOG_BLINDS = (
    axis.ravel()
    for axis in np.meshgrid(
        np.linspace(-3, 2, 21), np.linspace(-1.6, 2.4, 33), np.linspace(-14, -0.02, 36)
    )
)
_BLINDS = np.exp(_LOG_BLINDS)
_MENDABLE = expit(_ALPHAS[:, None] - np.exp(_LOG_BETAS)[:, None] * _LEVELS).astype(np.float32)
_CURVES = np.minimum(_BLINDS[:, None] + (1 - _BLINDS[:, None]) * _MENDABLE, 0.999)
_LOG_WRONG, _LOG_RIGHT = np.log(_CURVES), np.log1p(-_CURVES)

# The prior is normal in alpha, and in the logarithms of beta, the blind rate and the churn.
_BETA_SPREAD, _BLIND_SPREAD, _CHURN_SPREAD = 0.8, 1.2, 0.5
_BLIND_OF_TOLERANCE, _BLIND_OF_CHURN = 0.005, 0.15  # these shares add up to the likeliest rate
_FORGETTING = 2  # the model changes, so a guess counts by this power of its place in the record


class Calibration:
    """The curve for one recovery, which may leave the share `tolerance` of its labels wrong.

    Attributes:
        blind: The chance that even the surest guess is wrong.
    """

    def __init__(self, tolerance: float) -> None:
        self._slight = _BLIND_OF_TOLERANCE * tolerance
        self._levels: Rows = np.empty(0, dtype=np.intp)
        self._wrong: Mask = np.empty(0, dtype=bool)
        self._log_prior = _log_prior(self._slight)
        self.fit()

    def doubts(self, odds: Floats) -> Floats:
        """Return the chance that each guess, made at these log-odds, is wrong."""
        doubts: Floats = np.exp(np.interp(odds, _LEVELS, self._log_doubts))
        return doubts

    def record(self, odds: Floats, wrong: Mask) -> None:
        """Take in how some guesses fared."""
        self._levels = np.append(self._levels, _nearest_level(odds))
        self._wrong = np.append(self._wrong, wrong)

    def anchor(self, odds: Floats, errors: float) -> None:
        """Take in an estimate of the errors among a sample's guesses, which are made at `odds`."""
        churn = min(errors / len(odds), 0.9)
        shares = np.bincount(_nearest_level(odds), minlength=len(_LEVELS)) / len(odds)
        misfit = np.log((_MENDABLE @ shares.astype(np.float32) + churn / 10) / churn)
        blind = self._slight + _BLIND_OF_CHURN * churn
        self._log_prior = _log_prior(blind) - (misfit / _CHURN_SPREAD) ** 2 / 2

    def fit(self) -> None:
        """Bring the chances up to date with all that has been taken in."""
        recency = np.linspace(0, 1, len(self._levels) + 1)[1:] ** _FORGETTING
        wrong, right = (
            np.bincount(self._levels, recency * outcome, len(_LEVELS))
            for outcome in (self._wrong, ~self._wrong)
        )
        posterior = softmax(self._log_prior + _LOG_WRONG @ wrong + _LOG_RIGHT @ right)
        self._log_doubts = np.log(posterior @ _CURVES)
        self.blind = float(posterior @ _BLINDS)


def _nearest_level(odds: Floats) -> Rows:
    return np.searchsorted((_LEVELS[1:] + _LEVELS[:-1]) / 2, odds)


def _log_prior(blind: float) -> Floats:
    deviations = [_ALPHAS, _LOG_BETAS / _BETA_SPREAD, (_LOG_BLINDS - np.log(blind)) / _BLIND_SPREAD]
    log_prior: Floats = -np.square(deviations).sum(axis=0) / 2
    return log_prior
