"""Follows up the arms that may be in a further group, as distinct as those that were found.

Suspicion is only a guide. A refusal takes k + 1 arms that have won their duels.
"""

import numpy as np

from .._types import Floats
from ._panel import Panel
from ._refusals import too_many_groups
from ._scouting import noticing
from ._trial import Trial

_SUSPICION = 2.0  # the surprise at which an arm is followed up
_ALARM = 2.0  # and how far above ln N it must be for a nomination
_FAR = 0.3  # of the smallest squared gap
_LONE_GAP = 1.0  # in its place, if k is 1
_SAMPLE_PER_GROUP = 6
_STRIDE = 1 / 3


def follow_up(trial: Trial, panel: Panel) -> Floats:
    """Return pulls for the suspects, and nominate the likeliest. Raise if one is proven."""
    representatives, pulls = trial.representatives, trial.samples.pulls
    if len(panel.proven) > len(representatives):
        raise too_many_groups(trial.options, panel.proven)
    squares, surprise = trial.samples.compare(representatives)
    novelty = surprise.min(axis=1)
    if novelty.max() > np.log(len(pulls)) + _ALARM and panel.members == representatives:
        panel.nominate(int(novelty.argmax()))

    gaps = squares[representatives][np.triu_indices(len(representatives), 1)]
    gap = max(gaps.min(), 1e-18) if gaps.size else _LONE_GAP
    suspects = (novelty > _SUSPICION) & (squares.min(axis=1) > _FAR * gap)
    # Sorting alone may pull an arm too little for it to look odd, so a sample is pulled further.
    sample = trial.order[: _SAMPLE_PER_GROUP * len(representatives)]
    suspects[sample] |= pulls[sample] < noticing(trial.samples.dimension) / gap
    counts: Floats = np.where(suspects, np.floor(_STRIDE * pulls) + 1, 0)

    # A comparison is no sharper than the less pulled of its two arms.
    depths = np.zeros(len(representatives))
    np.maximum.at(depths, surprise[suspects].argmin(axis=1), (pulls + counts)[suspects])
    counts[representatives] = np.maximum(depths - pulls[representatives], 0)
    return counts
