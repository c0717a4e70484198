"""The choices that define a clustering of arms."""

from dataclasses import dataclass

from oraclust.errors import InvalidInput

from .._options import check_choice, check_confidence, positive, required_count

_MOST_TESTS = 2_000_000  # each takes about 500 bytes


@dataclass(frozen=True)
class ArmOptions:
    """The options of `cluster_arms` that shape its pulls, checked. See there for their meaning."""

    k: int
    sigma: float
    confidence: float = 0.95
    method: str = "adaptive"
    min_gap: float | None = None
    min_group: int | None = None

    def __post_init__(self) -> None:
        check_choice("method", self.method, ["adaptive", "acb", "uniform"])
        gap, group = self.min_gap, self.min_group
        vars(self).update(  # plain values, whose repr() a server can pin
            k=required_count("k", self.k),
            sigma=positive("sigma", self.sigma),
            confidence=check_confidence(self.confidence),
            min_gap=None if gap is None else positive("min_gap", gap),
            min_group=None if group is None else required_count("min_group", group),
        )
        if self.method != "adaptive" and None in (gap, group):
            raise InvalidInput(f"the method {self.method!r} needs both min_gap and min_group")
        if gap is None and group is not None:
            raise InvalidInput("min_group only shortens the search that min_gap starts: give both")
        if self.gap is not None:
            check_gap("min_gap", self.gap)

    def __str__(self) -> str:
        groups = f"{self.k:,} {'group' if self.k == 1 else 'groups'}"
        if self.min_group is not None:
            groups += f" of {self.min_group:,} or more arms"
        if self.min_gap is not None:
            groups += f" at least {self.min_gap:g} apart"
        return f"{groups} and noise within sigma = {self.sigma:g}"

    @property
    def delta(self) -> float:
        """The chance of failure that is allowed."""
        return 1 - self.confidence

    @property
    def gap(self) -> float | None:
        """`min_gap` in units of sigma."""
        return None if self.min_gap is None else self.min_gap / self.sigma

    def separation(self) -> tuple[float, int]:
        """Return `gap` and `min_group`, for a step that is taken only if there is a gap."""
        assert self.gap is not None
        return self.gap, self.min_group or 1

    def check_fit(self, n_arms: int, *, limited: bool) -> None:
        """Raise `InvalidInput` unless so many arms can be clustered, and the pulling must end."""
        if self.k > n_arms:
            raise InvalidInput(f"k is {self.k:,}, but there are only {n_arms:,} arms")
        if self.k * n_arms > _MOST_TESTS:
            raise InvalidInput(
                f"k times the number of arms may be {_MOST_TESTS:,}, but is {self.k * n_arms:,}"
            )
        if self.k * (self.min_group or 1) > n_arms:
            raise InvalidInput(
                f"{n_arms:,} arms cannot make k = {self.k:,} groups of min_group = "
                f"{self.min_group:,} arms each"
            )
        if not limited and self.min_gap is None:
            raise InvalidInput(
                "give max_queries or min_gap: with neither, a k that is too large would pull "
                "for ever"
            )


def check_gap(name: str, in_sigmas: float) -> None:
    """Raise `InvalidInput` for a gap whose pulls could not be counted."""
    if not 1e-6 <= in_sigmas <= 1e12:
        raise InvalidInput(
            f"{name} must be from 10⁻⁶ to 10¹² times sigma, but is {in_sigmas:.3g} times"
        )
