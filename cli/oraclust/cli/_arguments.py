"""`oraclust recover`: what its arguments mean, and which go together."""

from dataclasses import dataclass
from pathlib import Path

from oraclust.errors import InvalidInput
from oraclust.output import check_writable
from oraclust.recovery import Options

from ._assuming import assumption


@dataclass(frozen=True, kw_only=True)
class Arguments:
    """As `_recover` describes them."""

    file: Path | None
    output: Path | None
    keep_columns: bool
    report: Path | None
    hull_margin: float | None
    metric_margin: float | None
    assume: str | None
    metric: str | None
    method: str | None
    trust_margin: bool
    pairs: bool
    max_error: float | None
    confidence: float
    label_column: str | None
    interactive: bool
    show: str | None
    items: Path | None
    redo: str | None
    server: str | None
    source: str | None
    run: str | None
    max_queries: int | None
    max_cost: str | None
    batch_size: int | None
    target_rounds: int | None
    id_column: str | None
    features: str | None
    seed: int | None
    config: Path | None
    ledger: str | None
    as_json: bool

    def __post_init__(self) -> None:
        rehearsal = self.label_column is not None
        for fault, message in [
            (
                rehearsal == (self.source is not None or self.interactive),
                "give --interactive, --source, or --label-column to rehearse",
            ),
            (self.interactive and not self.file, "--interactive needs a FILE of points"),
            (self.interactive != bool(self.show), "--interactive and --show go together"),
            (
                (self.items or self.redo) and not self.interactive,
                "--items and --redo need --interactive",
            ),
            (rehearsal and not self.file, "--label-column needs a FILE of points"),
            (self.id_column and not self.file, "--id-column needs a FILE of points"),
            (
                self.keep_columns and not (self.file and self.output),
                "--keep-columns needs a FILE of points, and -o",
            ),
            (self.trust_margin and self.max_error is not None, "--trust-margin skips --max-error"),
            (
                self.pairs and not rehearsal,
                "--pairs is for a rehearsal: a source speaks for itself",
            ),
        ]:
            if fault:
                raise InvalidInput(message)
        for what, file in [("points", self.file), ("items", self.items)]:
            if self.output and file and self.output.resolve() == file.resolve():
                raise InvalidInput(f"the output would overwrite the {what} in {file}")
        if self.report:
            check_writable(self.report, [".html", ".htm"])

    @property
    def source_name(self) -> str:
        """Of the source to ask."""
        if self.interactive and (file := self.items or self.file):
            return self.source or f"keyboard-{file.stem[:80]}"
        return self.source or "rehearsal"

    def options(self) -> Options:
        """Return the recovery's options."""
        margins = self.hull_margin, self.metric_margin
        assume = assumption(self.assume, *margins, metric=self.metric, method=self.method)
        if self.trust_margin and not assume:
            raise InvalidInput("--trust-margin needs an assumption, such as --hull-margin")
        max_error = 0.01 if self.max_error is None else self.max_error
        return Options(
            assume=assume,
            max_error=None if self.trust_margin else max_error,
            confidence=self.confidence,
            batch_size=self.batch_size,
            target_rounds=self.target_rounds,
        )
