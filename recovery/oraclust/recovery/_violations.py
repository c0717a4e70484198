"""The errors for answers that cannot all be true."""

import numpy as np

from oraclust.errors import AssumptionViolated

from ._answers import Answers
from ._strategy import Assumption, Contradiction

_ROWS_IN_A_MESSAGE = 20


def disproof(
    assumption: Assumption | None, contradiction: Contradiction, answers: Answers
) -> AssumptionViolated:
    """Return the error for answers that contradict the assumption."""
    row, clusters = contradiction.row, contradiction.clusters
    grounds = np.flatnonzero(np.isin(answers.clusters, clusters or range(len(answers.names))))
    witness = [row, *grounds[grounds != row].tolist()]
    fault = f"it has no cluster for row {row} that fits the answers"
    if clusters:
        fault = "it puts row {} in both {!r} and {!r}".format(
            row, *(answers.names[c] for c in clusters)
        )
    return AssumptionViolated(
        f"{assumption} does not hold: {fault} (witness rows: {listed(witness)}). To go on, assume "
        "less, such as a smaller margin, or nothing. A server reuses its answers in a new run; "
        "`recover` takes them as known=error.partial.answers.",
        witness,
    )


def intransitivity(chain: list[int]) -> AssumptionViolated:
    """Return the error for rows that are each the same as the next, while the ends differ."""
    fault = f"of the rows {listed(chain)}, each is with the next, but the first not with the last"
    if len(chain) == 2:
        fault = f"its verdict on the rows {listed(chain)} contradicts their known labels"
    return AssumptionViolated(f"the oracle's answers are not transitive: {fault}", chain)


def listed(rows: list[int]) -> str:
    """Return numbers for a message, which has room for only some."""
    shown, hidden = ", ".join(map(str, rows[:_ROWS_IN_A_MESSAGE])), len(rows) - _ROWS_IN_A_MESSAGE
    return f"{shown} and {hidden:,} more" if hidden > 0 else shown
