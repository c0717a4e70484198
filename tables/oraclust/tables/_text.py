"""Loads delimited text. Past the header, a line that does not fit is refused and never skipped."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice, pairwise
from pathlib import Path
from statistics import median_high
from tempfile import TemporaryDirectory
from typing import NamedTuple, TextIO

import numpy as np

from oraclust.errors import InvalidInput

from ._sql import Database, exactly, literal

_SEPARATORS = "\t;|,"  # a tie goes to the earlier, since commas are also in numbers and in prose
_HEAD_LINES = 100
_LONG_SERIES = 8  # numbers, which seldom rise evenly by chance
_CHUNK = 2**20
_LONGEST_LINE = 2**21
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?")


class _Layout(NamedTuple):
    separator: str
    header: list[str]
    lines: int
    """Up to the end of the header."""


def load_text(database: Database, name: str, file: TextIO, separators: str = _SEPARATORS) -> int:
    """Load the rows that hold something, and return how many others came before the last."""
    head = list(islice(file, _HEAD_LINES))
    layout = _layout(name, head, separators)
    columns = [cell.strip() or f"column{at}" for at, cell in enumerate(layout.header)]
    if repeated := [c for c, count in Counter(map(str.casefold, columns)).items() if count > 1]:
        raise InvalidInput(f"{name} has two columns named {repeated[0]!r}. Name each once.")
    types = ", ".join(f"{literal(column)}: 'VARCHAR'" for column in columns)
    with TemporaryDirectory(prefix="oraclust-") as folder:
        # The copy has no title, and one kind of line ending, which is all that DuckDB takes.
        with (body := Path(folder, "body")).open("w", encoding="utf-8", newline="") as copy:
            copy.writelines(head[layout.lines :])
            copy.writelines(iter(lambda: file.read(_CHUNK), ""))
        database.execute(f"""
            CREATE TABLE cells AS FROM read_csv(
                {literal(exactly(body))}, auto_detect = false, header = false,
                columns = {{{types}}}, delim = {literal(layout.separator)}, quote = '"',
                escape = '"', max_line_size = {_LONGEST_LINE}, store_rejects = true,
                hive_partitioning = false)""")
    _refuse_bad_lines(database, name, layout)
    if layout.separator == "\t":
        _refuse_swallowed_lines(database, name)
    # In a lone column a blank row is an empty cell, and dropping it would renumber the rest.
    return _drop_blank_rows(database) if len(columns) > 1 else 0


def _layout(name: str, head: list[str], separators: str) -> _Layout:
    """Find the separator that splits the most lines alike, and the first line as wide as those.

    DuckDB's sniffer is no help: it takes a header for a title if decimal commas follow, and drops
    all lines before a ragged one.
    """

    def rows(separator: str) -> list[_Layout]:
        reader = csv.reader(head, delimiter=separator)
        return [_Layout(separator, row, reader.line_num) for row in reader if _extent(row)]

    def agreement(lines: list[_Layout]) -> int:
        widths = Counter(len(line.header) for line in lines if len(line.header) > 1)
        return max(widths.values(), default=0)

    csv.field_size_limit(2**31 - 1)
    lines = max(map(rows, separators), key=agreement)
    if not lines:
        raise InvalidInput(f"{name} is empty")
    if 2 * agreement(lines) < len(lines) and agreement(lines) < 2:
        lines = rows(",")
    extents = [_extent(line.header) for line in lines]
    width = median_high([extent for extent in extents if extent > 1] or [1])
    title = next(  # the header's last names may be blank
        at for at, line in enumerate(lines) if len(line.header) >= width < 2 * extents[at]
    )
    if _is_data(lines[title].header):
        raise InvalidInput(
            f"{name}, line {lines[title].lines}: the table starts with numbers. The line above "
            "them must have a name for each column."
        )
    return lines[title]


def _extent(row: Iterable[str]) -> int:
    return max((at for at, cell in enumerate(row, 1) if cell.strip()), default=0)


def _is_data(header: list[str]) -> bool:
    """Return whether a line is mostly numbers, other than counts, years or wavelengths in order."""
    cells = [cell.strip() for cell in header if cell.strip()]
    numbers = [float(cell.replace(",", ".")) for cell in cells if _NUMBER.fullmatch(cell)]
    counting = numbers in ([*range(len(numbers))], [*range(1, len(numbers) + 1)])
    steps = [high - low for low, high in pairwise(numbers)] or [1]
    steady = 0 < max(steps) < 1.5 * min(steps)
    years = len(numbers) < len(cells) and all(1800 < number < 2200 for number in numbers)
    named = counting or (years and min(steps) > 0) or (steady and len(numbers) >= _LONG_SERIES)
    return 2 * len(numbers) >= len(cells) and not named


def _refuse_bad_lines(database: Database, name: str, layout: _Layout) -> None:
    bad = database.execute(
        "SELECT line, error_type, error_message, csv_line FROM reject_errors "
        "WHERE NOT regexp_full_match(csv_line, '[\\s,;|]*') ORDER BY line LIMIT 1"
    ).fetchall()
    for line, kind, message, text in bad:
        if "COLUMNS" in kind:
            count = "more" if "MANY" in kind else "fewer"
            message = f"it has {count} cells than the header, {layout.header!r:.200}"
        raise InvalidInput(f"{name}, line {layout.lines + line} ({text.strip()!r:.80}): {message}")


def _refuse_swallowed_lines(database: Database, name: str) -> None:
    """Many programs write tabs with no quoting, and two stray quotes would join rows."""
    cells = "SELECT unnest([*COLUMNS(*)]) AS cell FROM cells"
    query = f"FROM ({cells}) WHERE contains(cell, chr(9)) AND contains(cell, chr(10)) LIMIT 1"
    for (cell,) in database.execute(query).fetchall():
        raise InvalidInput(
            f"{name} has a quote that runs over several rows, at {cell!r:.60}. Remove it, or save "
            "the file as CSV."
        )


def _drop_blank_rows(database: Database) -> int:
    blank = "SELECT rowid FROM cells WHERE coalesce(trim(COLUMNS(*)), '') = ''"
    rows = database.execute(blank).fetchnumpy()["rowid"]
    if not rows.size:
        return 0
    database.execute(f"DELETE FROM cells WHERE rowid IN ({blank})")
    ((last,),) = database.execute("SELECT coalesce(max(rowid), 0) FROM cells").fetchall()
    return int(np.count_nonzero(rows < last))
