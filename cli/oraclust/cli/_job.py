"""`oraclust recover`: its work."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from oraclust.client import Client, Points, SourceInfo
from oraclust.errors import AssumptionViolated, BudgetExhausted, InvalidInput, OraclustError
from oraclust.recovery import OnProgress, Options, Result
from oraclust.tables import Table, check_destination, read_table, write_labels

from . import _points
from ._assuming import assumption
from ._connecting import buyer, embedded
from ._naming import run_name
from ._progress import progress_bar
from ._summary import Summary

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
    ledger: Path | None
    as_json: bool

    def carry_out(self) -> None:
        """Recover, write the labels and print a summary. An early end is raised after those."""
        self._check()
        options = self._options()
        with progress_bar() as on_progress:
            table = read_table(self.file) if self.file else None
            with self._client(table) as client:
                source = client.source(self.source or _REHEARSAL)
                if source.dimension:
                    raise InvalidInput(f"the source {source.name!r} has arms: use cluster-arms")
                if self.output:
                    check_destination(self.output, source.label_column)
                points = self._points(client, source, table)
                name = self.run or run_name(source, options, self.seed, points.ids, points.values)
                result, error = self._recover(client, name, source, points, options, on_progress)
                currency = "" if self.label_column else client.usage(name).currency

        written = None if isinstance(error, AssumptionViolated) else self.output
        if written:
            write_labels(written, points.ids, result.labels.tolist(), result.origin)
        truth = table.labels(self.label_column) if table and self.label_column else None
        if truth and self.pairs:  # clusters have numbers, so give the true labels those
            numbers = {
                t: result.answers[row] for row, t in enumerate(truth) if row in result.answers
            }
            truth = [None if label is None else numbers.get(label, label) for label in truth]
        Summary(name, points, result, currency, truth, written, error).print(self.as_json)
        if error:
            raise error

    def _check(self) -> None:
        rehearsal = self.label_column is not None
        for fault, message in [
            (
                rehearsal == (self.source is not None),
                "give --source, or --label-column to rehearse",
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
        if self.output and self.file and self.output.resolve() == self.file.resolve():
            raise InvalidInput(f"the output would overwrite the points in {self.file}")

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
    def _client(self, table: Table | None) -> Iterator[Client]:
        if table and self.label_column is not None:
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
        points = _points.from_table(
            table, id_column, [source.id_column, source.label_column], self.features
        )
        if id_column is None and self.label_column is None:
            _points.check_row_for_row(client, source, points, table)
        return points

    def _recover(
        self,
        client: Client,
        name: str,
        source: SourceInfo,
        points: Points,
        options: Options,
        on_progress: OnProgress,
    ) -> tuple[Result, OraclustError | None]:
        run = client.open_run(
            name, source=source.name, max_queries=self.max_queries, max_cost=self.max_cost
        )
        try:
            return run.recover(
                points.values,
                ids=points.ids,
                seed=self.seed,
                on_progress=on_progress,
                **vars(options),
            ), None
        except (BudgetExhausted, AssumptionViolated) as error:
            return error.partial, error
