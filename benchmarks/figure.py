"""One measurement, and how it is timed."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Figure:
    """A row of the report. At most one of `at_most` and `at_least` is its target."""

    name: str
    value: float
    unit: str = ""
    at_most: float | None = None
    at_least: float | None = None
    beside: str = ""

    def __str__(self) -> str:
        target, met = "", ""
        if self.at_most is not None:
            target, met = f"≤ {self._shown(self.at_most)}", self.value <= self.at_most
        if self.at_least is not None:
            target, met = f"≥ {self._shown(self.at_least)}", self.value >= self.at_least
        verdict = {True: "yes", False: "NO"}.get(met, "")
        return f"| {self.name} | {self._shown(self.value)} | {target} | {verdict} | {self.beside} |"

    def _shown(self, value: float) -> str:
        return f"{rounded(value)} {self.unit}".rstrip()


def rounded(value: float) -> str:
    """Return a number to about three digits."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def timed(work: Callable[..., T], *arguments: object) -> tuple[T, float]:
    """Return the result of `work`, and its seconds."""
    start = time.perf_counter()
    result = work(*arguments)
    return result, time.perf_counter() - start
