"""The built-in model: unlike members, weighed by how well each predicts answers that it never saw.

The weights are those of a multinomial logistic regression on the members' held-out scores, so the
blend's scores are log-probabilities.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.optimize import minimize

from .._types import Clusters, Floats, Rows
from ._kernels import Gaussian, Graph
from ._learner import Guesses, Singles
from ._ridge import Ridge
from ._trees import Trees
from ._views import Views

_JUDGED_CELLS = 200_000  # rows × classes on which the members are weighed
_LEAST_JUDGED = 500
_PRIOR_WEIGHT = 6.0  # of all the members together
_PRIOR_STRENGTH = 0.2
_SILENT_SHARE = 0.04  # a member with less rests, until the answers have grown by this factor:
_REST = 1.25
_DISMISSED_SHARE = 0.1  # a member with less is dismissed, once fitting is dear
_DEAR_ROWS = 1000


class Member(Protocol):
    """A model whose scores, one for each cluster, run from about 0 to about 1."""

    def fit(self, rows: Rows, clusters: Clusters, judged: Rows) -> Singles:
        """Learn as a `Learner` does. Score `rows[judged]`, each as if it had been left out."""

    def scores(self, rows: Rows) -> Singles:
        """Score `rows`."""


@dataclass
class _Seat:
    member: Member
    weight: float = 1.0
    rests_until: float = 0


class Committee:
    """The `Learner` that needs no tuning. `landmarks` are rows that it must not overlook."""

    def __init__(self, views: Views, landmarks: Rows, seed: int) -> None:
        members: list[Member] = [
            Ridge(Gaussian(views.leading, 3)),
            Ridge(Gaussian(views.whitened(), 0.3)),
            Ridge(Graph(views.leading, np.union1d(views.sample, landmarks))),
        ]
        if views.principal is not views.leading:
            members.append(Ridge(Gaussian(views.principal, 1.5), ridge=0.1))
        if views.is_table:
            members += [Ridge(Gaussian(ranked := views.ranked(), 1)), Trees(ranked, seed)]
        else:
            members.append(Trees(views.features(), seed))
        self._seats = list(map(_Seat, members))
        self._classes = 0

    def fit(self, rows: Rows, clusters: Clusters) -> None:
        self._classes, count = int(clusters.max()) + 1, len(rows)
        judged = np.arange(
            0, count, 1 + count // max(_LEAST_JUDGED, _JUDGED_CELLS // self._classes)
        )
        present = [seat for seat in self._seats if seat.rests_until <= count]
        held_out = np.array([seat.member.fit(rows, clusters, judged) for seat in present])
        weights = _weigh(held_out, clusters[judged], np.array([seat.weight for seat in present]))
        dear = count > _DEAR_ROWS
        heard = weights >= (_DISMISSED_SHARE if dear else _SILENT_SHARE) * weights.sum()
        weights *= heard * weights.sum() / weights[heard].sum()
        for seat, weight in zip(present, weights.tolist(), strict=True):
            seat.weight, seat.rests_until = weight, 0 if weight else _REST * count
            if dear and not weight:
                self._seats.remove(seat)

    def guess(self, rows: Rows) -> Guesses:
        return Guesses.by(self.logits, rows, self._classes)

    def logits(self, rows: Rows) -> Singles:
        voices = [seat.weight * seat.member.scores(rows) for seat in self._seats if seat.weight]
        logits: Singles = np.sum(voices, axis=0)
        return logits


def _weigh(scores: Singles, truth: Clusters, start: Floats) -> Floats:
    """Return the weights for `scores`, by member, row and cluster, that best predict `truth`."""
    earned = scores[:, np.arange(len(truth)), truth].sum(axis=1)
    flat, prior = scores.reshape(len(scores), -1), _PRIOR_WEIGHT / len(scores)

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits = (weights.astype(np.float32) @ flat).reshape(scores.shape[1:])
        tops = logits.max(axis=1, keepdims=True)
        totals = (ratios := np.exp(logits - tops)).sum(axis=1, keepdims=True)
        misfit = (tops + np.log(totals)).sum(dtype=float) - weights @ earned
        strain = _PRIOR_STRENGTH * (weights - prior)
        slope = flat @ (ratios / totals).ravel() - earned
        return misfit + strain @ (weights - prior) / 2, slope + strain

    bounds = [(1e-3, None)] * len(scores)
    best = minimize(loss, start, jac=True, bounds=bounds, options={"maxiter": 15, "ftol": 1e-5})
    weights: Floats = best.x
    return weights
