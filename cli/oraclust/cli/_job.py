"""`oraclust recover`: its work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from oraclust.client import Client, Points, SourceInfo
from oraclust.errors import (
    AssumptionViolated,
    BudgetExhausted,
    InvalidInput,
    OraclustError,
    SourceFailed,
)
from oraclust.recovery import OnProgress, Options, Result
from oraclust.tables import Table, check_destination, read_table, write_labels

from . import _points
from ._assuming import assumption
from ._connecting import DEFAULT_LEDGER, buyer, embedded
from ._naming import run_name
from ._progress import progress_bar
from ._prompting import Stopped
from ._summary import Summary

if TYPE_CHECKING:
    from ._keyboard import Keyboard

_REHEARSAL = "rehearsal"


@dataclass(frozen=True, kw_only=True)
class Job:
    """The command's arguments, as `_recover` describes them."""

    file: Path | None
    output: Path | None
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

    def carry_out(self) -> None:
        """Recover, write the labels and print a summary. An early end is raised after those."""
        self._check()
        options = self._options()
        with progress_bar(visible=not self.interactive) as on_progress:
            table = read_table(self.file) if self.file else None
            keyboard = self._keyboard(table) if table and self.interactive else None
            with self._client(table, keyboard) as client:
                source = client.source(self._source_name)
                if source.dimension:
                    raise InvalidInput(f"the source {source.name!r} has arms: use cluster-arms")
                if self.output:
                    check_destination(self.output, source.label_column or "label")
                points = self._points(client, source, table)
                name = self.run or run_name(source, options, self.seed, points.ids, points.values)
                limits: dict[str, Any] = {
                    "max_queries": self.max_queries,
                    "max_cost": self.max_cost,
                }
                run = client.open_run(name, source=source.name, **limits)
                recover = partial(
                    run.recover, points.values, ids=points.ids, seed=self.seed, **vars(options)
                )
                if keyboard:
                    from ._interview import Interview

                    interview = Interview(client, keyboard, source.name, name)
                    interview.redo(_listed(self.redo))
                    recover = partial(interview.conduct, recover)
                result, error = _outcome(recover, on_progress)
                currency = "" if self.label_column else client.usage(name).currency

        written = self.output if isinstance(error, BudgetExhausted | None) else None
        if written:
            write_labels(written, points.ids, result.labels.tolist(), result.origin)
        truth = table.labels(self.label_column) if table and self.label_column else None
        if truth and self.pairs:  # clusters have numbers, so give the true labels those
            numbers = {
                t: result.answers[row] for row, t in enumerate(truth) if row in result.answers
            }
            truth = [None if label is None else numbers.get(label, label) for label in truth]
        Summary(name, points, result, currency, truth, written, error).print(self.as_json)
        if error and not isinstance(error, Stopped):
            raise error

    def _check(self) -> None:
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

    @property
    def _source_name(self) -> str:
        if self.interactive and (file := self.items or self.file):
            return self.source or f"keyboard-{file.stem[:80]}"
        return self.source or _REHEARSAL

    def _keyboard(self, points: Table) -> "Keyboard":
        from ._keyboard import Keyboard

        table = read_table(self.items) if self.items else points
        matched = "id" if table.find("id") and points.find("id") else None
        return Keyboard(table, self.id_column or matched, _listed(self.show))

    def _options(self) -> Options:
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

    @contextmanager
    def _client(self, table: Table | None, keyboard: "Keyboard | None") -> Iterator[Client]:
        if keyboard:
            sources = {self._source_name: keyboard}
            with embedded({"sources": sources}, self.ledger or DEFAULT_LEDGER) as client:
                yield client
        elif table and self.label_column is not None:
            from oraclust.server.sources import FileSource

            source = FileSource(table, self.label_column, self.id_column or table.find("id"))
            source.pairs_only = self.pairs
            with TemporaryDirectory(prefix="oraclust-") as folder:
                ledger = self.ledger or Path(folder, "ledger.db")
                with embedded({"sources": {_REHEARSAL: source}}, ledger) as client:
                    yield client
        else:
            with buyer(self.server, self.config, self.ledger) as client:
                yield client

    def _points(self, client: Client, source: SourceInfo, table: Table | None) -> Points:
        if table is None:
            return _points.from_source(client, source, self.features)
        id_column = self.id_column or _points.id_column_of(table, source)
        own = self.label_column is not None or (self.interactive and not self.items)
        text = [name for name in _listed(self.show) if table.find(name) and table.has_text(name)]
        besides = [source.id_column, source.label_column, *text]
        points = _points.from_table(table, id_column, besides, self.features)
        if id_column is None and not own:
            _points.check_row_for_row(client, source, points, table)
        return points


def _listed(names: str | None) -> list[str]:
    return [name.strip() for name in names.split(",")] if names else []


def _outcome(
    recover: Callable[..., Result], on_progress: OnProgress
) -> tuple[Result, OraclustError | None]:
    try:
        return recover(on_progress=on_progress), None
    except (BudgetExhausted, AssumptionViolated, SourceFailed) as error:
        if error.partial is None:
            raise
        return error.partial, error
