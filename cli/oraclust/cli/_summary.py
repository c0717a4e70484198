"""What `oraclust recover` prints when it ends."""

import json
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from oraclust.client import Points
from oraclust.errors import AssumptionViolated, OraclustError
from oraclust.recovery import Label, Origin, Result

from ._points import described
from ._terminal import counted, print_table, say

_WITNESSES_SHOWN = 20


@dataclass(frozen=True)
class Summary:
    """A recovery's outcome. `truth` is set for a rehearsal, and `error` for an early end."""

    run: str
    points: Points
    left_out: dict[str, str]
    result: Result
    currency: str
    truth: list[Label | None] | None
    output: Path | None
    report: Path | None
    error: OraclustError | None

    def print(self, as_json: bool) -> None:
        """Print it for a program or for a person."""
        if as_json:
            print(json.dumps(self._document(), default=str))
        elif isinstance(self.error, AssumptionViolated):
            self._print_witness(self.error.witness)
        else:
            self._print_outcome()

    def _document(self) -> dict[str, object]:
        usage, claim, origins = (
            self.result.usage,
            self.result.guarantee,
            Counter(self.result.origin),
        )
        return {
            "run": self.run,
            "points": len(self.points.ids),
            "features": self.points.features,
            "left_out": self.left_out,
            **vars(usage),
            "origins": {origin: origins[origin] for origin in Origin},
            "guarantee": vars(claim) | {"sentence": str(claim)},
            "seed": self.result.seed,
            "output": self.output,
            "report": self.report,
            "wrong": self.wrong,
            "error": self.error and type(self.error).__name__,
            "witness": getattr(self.error, "witness", None),
        }

    def _print_outcome(self) -> None:
        usage, total = self.result.usage, len(self.points.ids)
        labelled = total - self.result.guarantee.unlabelled
        say(f"Labelled {labelled:,} of {total:,} points. {self.features}")
        say(self.result.guarantee)
        spent = f"{counted(usage.queries, 'query', 'queries')} in {counted(usage.rounds, 'round')}"
        if self.truth is None:
            say(
                f"Run {self.run}: {spent}, {usage.cached:,} cached, {usage.cost:,} {self.currency}."
            )
        else:
            say(f"Rehearsal: {spent}. Wrong labels, by the label column: {self.wrong:,}.")
        if written := [str(path) for path in (self.output, self.report) if path]:
            say(f"Wrote {' and '.join(written)}.")

    def _print_witness(self, witness: list[int]) -> None:
        answers = self.result.answers
        say(f"After {self.result.usage.queries:,} queries, these rows show the contradiction:")
        print_table(
            ["row", "id", "answer"],
            (
                [row, self.points.ids[row], answers.get(row, "(implied both ways)")]
                for row in witness[:_WITNESSES_SHOWN]
            ),
        )

    @property
    def features(self) -> str:
        """A sentence on which columns were used."""
        return described(self.points, self.left_out)

    @cached_property
    def wrong(self) -> int | None:
        """In a rehearsal, the number of wrong labels."""
        if self.truth is None:
            return None
        labels, truth = self.result.labels, np.array(self.truth, dtype=object)
        differing = zip(labels[rows := np.flatnonzero(labels != truth)], truth[rows], strict=True)
        return sum(None not in pair for pair in differing)
