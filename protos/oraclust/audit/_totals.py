"""Adds entries up."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from operator import attrgetter

from oraclust.errors import InvalidInput

from ._entry import Entry, Outcome

_KEYS: dict[str, Callable[[Entry], str]] = {
    **{name: attrgetter(name) for name in ("run", "principal", "source", "outcome")},
    "item": lambda entry: " and ".join(entry.items),
    "month": lambda entry: entry.time[:7],
    "day": lambda entry: entry.time[:10],
    "hour": lambda entry: entry.time[:13],
}


@dataclass
class Total:
    """What some entries add up to."""

    entries: int = 0
    queries: int = 0
    cached: int = 0
    cost_micros: int = 0

    @property
    def cost(self) -> Decimal:
        """What was charged, in the server's currency."""
        return Decimal(self.cost_micros) / 1_000_000


def totals(entries: Iterable[Entry], by: Sequence[str] = ()) -> dict[tuple[str, ...], Total]:
    """Return a total for each combination of the keys `by`, in sorted order.

    The keys are run, principal, source, outcome, item, and the UTC month, day and hour.
    """
    by = [by] if isinstance(by, str) else by
    if unknown := [name for name in by if name not in _KEYS]:
        raise InvalidInput(f"totals are by {', '.join(_KEYS)}, not by {unknown[0]!r}")
    keys, sums = [_KEYS[name] for name in by], defaultdict[tuple[str, ...], Total](Total)
    for entry in entries:
        total = sums[tuple(key(entry) for key in keys)]
        total.entries += 1
        total.cost_micros += entry.cost_micros
        if entry.outcome in (Outcome.BOUGHT, Outcome.LOST):
            total.queries += entry.quantity
        elif entry.outcome == Outcome.CACHED:
            total.cached += entry.quantity
    return dict(sorted(sums.items()))
