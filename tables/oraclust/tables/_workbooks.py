"""Turns a sheet of a workbook into comma-separated text, so that both are read alike."""

import csv
import io
from functools import partial
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from oraclust.errors import InvalidInput


def sheet_as_text(path: Path, sheet: str) -> io.StringIO:
    """Return the `sheet` of that name, or with no name the only one that has cells."""
    try:
        with CalamineWorkbook.from_path(path) as book:
            read = partial(book.get_sheet_by_name, load_merged_cells=False)
            sheets = {name: read(name) for name in book.sheet_names}
    except CalamineError as error:
        raise InvalidInput(f"{path} cannot be read as a workbook: {error}") from None
    filled = [name for name, cells in sheets.items() if cells.height]
    if not filled:
        raise InvalidInput(f"{path} is empty")
    if len(chosen := [name for name in filled if sheet.casefold() in ("", name.casefold())]) != 1:
        raise InvalidInput(
            f"{path} has the sheets {filled!r:.200}. Name one, as in '{path}#{filled[0]}'."
        )
    text = io.StringIO(newline=None)
    rows = sheets[chosen[0]].iter_rows()
    csv.writer(text, lineterminator="\n").writerows(map(_as_typed, row) for row in rows)
    text.seek(0)
    return text


def _as_typed(cell: object) -> object:
    """A workbook stores the id 17 as 17.0."""
    return (
        int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**63 else cell
    )
