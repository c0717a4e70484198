"""`oraclust recover`: its work."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from oraclust.client import Client, SourceInfo
from oraclust.errors import (
    InvalidInput,
)
from oraclust.recovery import Label, Result
from oraclust.tables import Table, check_destination, read_table, write_labels

from . import _points
from ._arguments import Arguments
from ._connecting import DEFAULT_LEDGER, buyer, embedded
from ._ending import is_deliverable, outcome
from ._naming import run_name
from ._options import listed
from ._progress import progress_bar
from ._prompting import Stopped
from ._summary import Summary

if TYPE_CHECKING:
    from ._keyboard import Keyboard


def carry_out(given: Arguments) -> None:
    """Recover, write the files and print a summary. An early end is raised after those."""
    options = given.options()
    with progress_bar(visible=not given.interactive) as on_progress:
        table = read_table(given.file) if given.file else None
        keyboard = _keyboard(given, table) if table and given.interactive else None
        with _client(given, table, keyboard) as client:
            source = client.source(given.source_name)
            if source.dimension:
                raise InvalidInput(f"the source {source.name!r} has arms: use cluster-arms")
            if given.output:
                check_destination(given.output)
            points, left_out = _choose_points(given, client, source, table)
            name = given.run or run_name(source, options, given.seed, points.ids, points.values)
            run = client.open_run(
                name, source=source.name, max_queries=given.max_queries, max_cost=given.max_cost
            )
            recover = partial(
                run.recover, points.X, ids=points.ids, seed=given.seed, **vars(options)
            )
            if keyboard:
                from ._interview import Interview

                interview = Interview(client, keyboard, source.name, name)
                interview.redo(listed(given.redo))
                recover = partial(interview.conduct, recover)
            result, error = outcome(partial(recover, on_progress=on_progress))
            currency = "" if given.label_column else client.usage(name).currency

    output, page = (given.output, given.report) if is_deliverable(error) else (None, None)
    if output:
        beside = table if given.keep_columns else None
        write_labels(output, points.ids, result.labels.tolist(), result.origin.tolist(), beside)
    truth = _truth(given, table, result)
    summary = Summary(name, points, left_out, result, currency, truth, output, page, error)
    if page:
        from ._report import write_report

        write_report(page, summary, source)
    summary.print(given.as_json)
    if error and not isinstance(error, Stopped):
        raise error


def _keyboard(given: Arguments, points: Table) -> "Keyboard":
    from ._keyboard import Keyboard

    table = read_table(given.items) if given.items else points
    matched = "id" if table.find("id") and points.find("id") else None
    return Keyboard(table, given.id_column or matched, listed(given.show))


@contextmanager
def _client(given: Arguments, table: Table | None, keyboard: "Keyboard | None") -> Iterator[Client]:
    if keyboard:
        sources = {given.source_name: keyboard}
        with embedded({"sources": sources}, given.ledger or DEFAULT_LEDGER) as client:
            yield client
    elif table and given.label_column is not None:
        from oraclust.server.sources import FileSource

        id_column = given.id_column or table.find("id")
        source = FileSource(table, given.label_column, id_column, listed(given.features))
        source.pairs_only = given.pairs
        with TemporaryDirectory(prefix="oraclust-") as folder:
            ledger = given.ledger or Path(folder, "ledger.db")
            with embedded({"sources": {given.source_name: source}}, ledger) as client:
                yield client
    else:
        with buyer(given.server, given.config, given.ledger) as client:
            yield client


def _choose_points(
    given: Arguments, client: Client, source: SourceInfo, table: Table | None
) -> _points.Chosen:
    if table is None:
        return _points.Chosen(_points.from_source(client, source, listed(given.features)), {})
    id_column = given.id_column or _points.id_column_of(table, source)
    own = given.label_column is not None or (given.interactive and not given.items)
    besides = [source.id_column, source.label_column]
    chosen = _points.from_table(
        table, id_column, besides, listed(given.features), listed(given.show)
    )
    if id_column is None and not own:
        _points.check_row_for_row(client, source, chosen.points, table)
    return chosen


def _truth(given: Arguments, table: Table | None, result: Result) -> list[Label | None] | None:
    """Return a rehearsal's true labels."""
    if not (table and given.label_column):
        return None
    truth = table.labels(given.label_column)
    if not given.pairs:
        return truth
    numbers = {t: result.answers[row] for row, t in enumerate(truth) if row in result.answers}
    return [None if label is None else numbers.get(label, label) for label in truth]
