"""What the rest of a recovery is likely to cost. It is for the user, and steers nothing."""

import math
from typing import NamedTuple

from .._types import Floats
from ._evidence import Standing
from ._pricing import Prices

_GROWTHS = 1, 1.3, 1.8, 2.7, 4.5, 8, 16  # of the answers, by further learning
_USUAL_POWER = 1.5
_ALARM, _EARLY = 1.3, 60  # it takes this factor to raise an alarm, and 1 more at so few answers
_TRUSTED_FROM = 300  # answers, at which the measured power counts as much as the usual one


class Forecast(NamedTuple):
    """The estimates of `Outlook`, with `affordable` as a number of wrong labels."""

    queries_left: int
    errors_left: float
    affordable: int | None


def forecast(
    doubts: Floats, power: float, standing: Standing, asked: int, wrong: int, room: int | None
) -> Forecast:
    """Return the best that some more learning and then a check would do.

    Args:
        doubts: Those of a uniform sample of the open rows.
        power: By which errors have lately fallen with the number of answers.
        wrong: The number of wrong labels to rule out.
    """
    unasked, trust = len(standing.supports), asked / (asked + _TRUSTED_FROM)
    power = trust * min(max(power, 0), 3) + (1 - trust) * _USUAL_POWER
    plans = [
        (more, Prices(doubts * growth**-power, unasked - more, standing, wrong))
        for growth in _GROWTHS
        if (more := int(asked * (growth - 1))) <= unasked - wrong
    ]
    left = min(unasked - wrong + 1, *(more + p.offer(None).queries for more, p in plans))
    affordable = None
    floor = min(left, plans[0][1].floor)
    if room is not None and room < max(floor, left / (_ALARM + _EARLY / asked)):
        affordable = min(p.offer(room - more).wrong for more, p in plans if more <= room / 1.2)
    return Forecast(math.ceil(left), float(doubts.mean()) * unasked, affordable)
