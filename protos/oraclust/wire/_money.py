"""Money: decimals for people, and whole millionths everywhere else."""

from decimal import Decimal, InvalidOperation
from typing import TypeAlias

from oraclust.errors import InvalidInput

Money: TypeAlias = str | int | float | Decimal

_MILLIONTH = Decimal("0.000001")
_MOST = 10**12  # in millionths this fits 63 bits nine times over


def to_micros(what: str, amount: Money) -> int:
    """Return `amount` in millionths, exactly, or raise `InvalidInput`."""
    try:
        value = Decimal(str(amount))
        if 0 <= value <= _MOST and value == value.quantize(_MILLIONTH):
            return int(value / _MILLIONTH)
    except InvalidOperation:
        pass
    raise InvalidInput(
        f'{what} must be an amount such as "0.02", from 0 to 10^12 with at most six decimals, '
        f"not {amount!r}"
    )


def from_micros(micros: int) -> Decimal:
    """Return an amount with two decimals, or as many more as it needs."""
    value = Decimal(micros) / 1_000_000
    cents = value.quantize(Decimal("0.01"))
    return cents if cents == value else value
