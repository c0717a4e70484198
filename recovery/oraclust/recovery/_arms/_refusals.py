"""The errors for pulls that contradict k. Their witnesses are arms."""

from oraclust.errors import AssumptionViolated

from .._violations import listed
from ._options import ArmOptions

_ADVICE = "Give a larger k, or a larger sigma if the noise is understated."


def too_many_groups(options: ArmOptions, arms: list[int]) -> AssumptionViolated:
    """Return the error for k + 1 arms that all differ."""
    return AssumptionViolated(
        f"there are more than k = {options.k} groups: the arms numbered {listed(arms)} all differ. "
        + _ADVICE,
        arms,
    )


def stray_arm(options: ArmOptions, arm: int, representative: int) -> AssumptionViolated:
    """Return the error for an arm that differs from the group that fits it best."""
    return AssumptionViolated(
        f"there are more than k = {options.k} groups: the arm numbered {arm} fits best with the "
        f"group of arm {representative}, yet differs from it. {_ADVICE}",
        [arm, representative],
    )


def too_few_groups(options: ArmOptions, arms: list[int]) -> AssumptionViolated:
    """Return the error for a search that found no group but those of `arms`."""
    sizes = f" and have min_group = {options.min_group} arms" if options.min_group else ""
    return AssumptionViolated(
        f"there are fewer than k = {options.k} groups that are min_gap = {options.min_gap} apart"
        f"{sizes}: only {len(arms)} showed. Give a smaller k, or a smaller min_gap.",
        arms,
    )
