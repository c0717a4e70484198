"""Turns an offer into the next round of the check, by saying how long its clocks run.

With rounds to spare, the check goes in parts, so that each part can learn from the last one's
catches. The parts are larger if rounds are scarce or the budget is short. In the last few rounds
it goes whole, with a margin that grows as they run out.
"""

import numpy as np

from .._course import Pace
from .._types import Clusters
from ._evidence import Evidence, Standing
from ._pricing import Offer

_FINE, _COARSE = (0.6, 6), (1.2, 3)  # the log-wealth that one part aims for, and the most parts
_MARGINS = {2: (1.0, 0.0), 1: (3.0, 4.0)}  # in spreads and in log-wealth
_NO_CATCH_EXPECTED = 0.7  # a spread below this

CHECK_ROUNDS = len(_MARGINS)
"""Of counted rounds, those kept back for the check."""


def duration(
    offer: Offer, wrong: int, evidence: Evidence, standing: Standing, guesses: Clusters, pace: Pace
) -> float:
    """Return the duration of a wager on `guesses`, on the way to ruling out `wrong` of them."""
    need = standing.need(offer.wrong)
    unhurried = pace.rounds_left is None or pace.rounds_left > CHECK_ROUNDS + 1
    leisure = pace.rounds_left is None or pace.rounds_left > CHECK_ROUNDS + _FINE[1]
    part, most = _FINE if leisure and offer.wrong == wrong else _COARSE
    if unhurried and need > 1.5 * part:
        share = max(part / need, 1 / most, (pace.batch_size or 0) / offer.queries)
        if share < 1:
            return share * offer.duration
    if offer.wrong > wrong:
        return np.inf  # the goal is beyond the budget, so each query left tightens the bound
    spreads, extra = _MARGINS.get(pace.rounds_left or 0, (0, 0))
    gain = need + 1e-6
    if offer.spread > _NO_CATCH_EXPECTED or extra:
        gain = max(gain, offer.duration * wrong + spreads * offer.spread + extra)
    return evidence.duration_to_gain(gain, guesses, wrong)
