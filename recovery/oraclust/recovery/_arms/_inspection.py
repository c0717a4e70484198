"""Shows that no arm is `min_gap` from its group's representative, or finds one that differs.

The labels are fixed, and the arms stand in order, representatives first. Two equal rounds give two
estimates Z and Z′ of each arm's difference from the earlier arms of its group. By `_tails`, both of

    exp(−u⟨Z, Z′⟩/v − cumulant(−u, Δ²/v))   if the arm is at least Δ from them, and
    exp(+u⟨Z, Z′⟩/v − cumulant(+u, 0))      if it is the same as they are

have a mean of at most 1. An arm passes when the product of the first reaches 1/α. If any arms are
misplaced, the first of them has only right ones before it, so all pass with a chance of at most α:
no union over the arms is needed. The second product exposes a stray.
"""

import numpy as np

from .._types import Clusters, Floats
from ._refusals import stray_arm
from ._samples import Round
from ._tails import TILTS, cumulant, fewest
from ._trial import Plan, Trial

RISK = 0.01
"""The share of δ for calling an arm a stray wrongly."""

_MISSING = 0.2  # of the risk of passing wrongly, the part for a sample that lacks some group
_GROWTH = 1.25


class Inspection:
    """One inspection, which passes wrongly with a chance of at most `share` × δ.

    With `min_group` it takes only enough arms to meet every group, unless it is `thorough`.
    """

    def __init__(self, trial: Trial, share: float, *, thorough: bool = False) -> None:
        options, risk = trial.options, share * trial.options.delta
        self._trial, self._dimension = trial, trial.samples.dimension
        self._gap, min_group = options.separation()
        most_groups = len(trial.order) / (1 if thorough else min_group)
        self._arms = trial.order[: int(most_groups * np.log(most_groups / (_MISSING * risk))) + 1]
        self._bar = -np.log((1 - _MISSING) * risk)
        self._count = fewest(lambda n: self._expected(np.array([n])).max() >= self._bar)
        self.first_cost = 2 * self._count * len(self._arms)

    def find_stray(self, labels: Clusters) -> Plan[int | None]:
        """Return an arm that is shown to differ from the others of its label, or else `None`."""
        trial, count, k = self._trial, float(self._count), len(self._trial.representatives)
        arms = trial.led_by(trial.representatives, self._arms)
        alarm = np.log(len(arms) / (RISK * trial.options.delta))
        close, apart = np.zeros((2, len(arms)))
        close[:k] = np.inf
        while (unsure := close < self._bar).any():
            counts = np.ceil(count) * unsure
            counts[:k] = np.ceil(count * np.sqrt(np.bincount(labels[arms[unsure]], minlength=k)))
            rows = np.flatnonzero(counts)
            first, second = yield from trial.pull_twice(arms[rows], counts[rows])
            for group in np.unique(labels[first.arms]):
                members = labels[first.arms] == group
                gains = self._gains(first.part(members), second.part(members))
                close[rows[members]] += gains[0]
                apart[rows[members]] += gains[1]
            if (strays := arms[apart > alarm]).size:
                return int(strays[0])
            count *= _GROWTH
        return None

    def _gains(self, first: Round, second: Round) -> tuple[Floats, Floats]:
        """Return what one group's arms add to the logarithms of the two products."""
        everyone = np.ones(len(first.arms), dtype=np.bool_)
        differences, precisions = first.against_earlier(everyone)
        statistics = precisions * np.vecdot(differences, second.against_earlier(everyone)[0])
        tilts = TILTS[self._expected(precisions).argmax(axis=1)] * (precisions > 0)
        return (
            -tilts * statistics - cumulant(-tilts, precisions * self._gap**2, self._dimension),
            tilts * statistics - cumulant(tilts, 0, self._dimension),
        )

    def _expected(self, precisions: Floats) -> Floats:
        """Return, by precision and tilt, what an arm that is rightly placed gains on average."""
        return -cumulant(-TILTS, precisions[:, None] * self._gap**2, self._dimension)


def confirm(trial: Trial, labels: Clusters, *, thorough: bool = False) -> Plan[None]:
    """Inspect final labels, and raise `AssumptionViolated` if an arm strays."""
    trial.labels, trial.inspecting = labels, True
    stray = yield from Inspection(trial, 0.9, thorough=thorough).find_stray(labels)
    if stray is not None:
        raise stray_arm(trial.options, stray, trial.representatives[labels[stray]])
