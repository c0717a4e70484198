"""Steps the chosen method's plan through the rounds, in the units that it works in."""

import numpy as np

from oraclust.errors import AssumptionViolated

from .._questions import Pulls
from .._types import OPEN, Clusters, Floats, Rows
from ._acb import acb
from ._adaptive import adaptive
from ._options import ArmOptions
from ._samples import Round
from ._trial import Plan, Trial
from ._uniform import uniform

_METHODS = {"adaptive": adaptive, "acb": acb, "uniform": uniform}


class Runner:
    """The first round, one pull of k arms, shows the dimension. The plan starts after it."""

    def __init__(self, options: ArmOptions, n_arms: int, rng: np.random.Generator) -> None:
        self._options, self._rng, self._order = options, rng, rng.permutation(n_arms)
        self.wanted: tuple[Rows, Floats] | None = self._order[: options.k], np.ones(options.k)
        """The next round's arms and counts, until the plan ends."""
        self.heard = 0
        self.trial: Trial | None = None
        self.violation: AssumptionViolated | None = None
        self._origin = np.zeros(0)
        self._plan: Plan[Clusters] | None = None

    @property
    def complete(self) -> bool:
        """Whether the plan has returned its labels."""
        return self.wanted is None and self.violation is None

    def hear(self, questions: Pulls, means: Floats) -> None:
        """Take in a round, and let the plan go on to its next wish."""
        self.heard += 1
        if self.trial is None:
            self.trial = Trial(self._options, self._order, means.shape[1], self._rng)
            self._origin = means[0]
        trial, scaled = self.trial, (means - self._origin) / self._options.sigma
        trial.samples.add(round := Round(questions.arms, questions.counts.astype(float), scaled))
        if self.wanted is None:
            return
        try:
            if self._plan is None:
                self._plan = _METHODS[self._options.method](trial)
                self.wanted = next(self._plan)
            else:
                self.wanted = self._plan.send(round)
        except StopIteration as end:
            self.wanted, trial.labels, trial.settled = None, end.value, len(self._order)
        except AssumptionViolated as violation:
            self.wanted, self.violation = None, violation

    def outcome(self) -> tuple[Clusters, Floats, Floats]:
        """Return each arm's label or `OPEN`, its pulls, and their mean in the caller's units."""
        labels, trial = np.full(len(self._order), OPEN), self.trial
        if trial is None:
            return labels, np.zeros(len(labels)), np.zeros((len(labels), 0))
        pulls = trial.samples.pulls
        if trial.labels is not None:
            labels = trial.labels
        elif trial.representatives:
            labels = trial.nearest_labels()
        means = trial.samples.means * self._options.sigma + self._origin
        return labels if self.complete else np.where(pulls, labels, OPEN), pulls, means
