"""Loads a file into memory, whole or not at all: no row is ever skipped in silence."""

import glob
import re
from collections import Counter
from os import PathLike
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from oraclust.errors import InvalidInput

from ._table import Table

# Left to itself, DuckDB's sniffer takes the lines before a ragged one for a preamble and drops
# them. So it chooses only the separator, and each line that does not fit is recorded.
_CSV = """
    read_csv(
        ?, compression = ?, header = ?, skip = 0, all_varchar = true,
        quote = '"', escape = '"', comment = '', store_rejects = true, hive_partitioning = false)
"""
_BLANK_ROWS = "SELECT rowid FROM cells WHERE coalesce(trim(COLUMNS(*)), '') = ''"
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_READ_PARQUET = "CREATE TABLE cells AS FROM read_parquet(?, hive_partitioning = false)"


def read_table(path: str | PathLike[str]) -> Table:
    """Read a CSV (gzipped or not), Parquet or .npy file, chosen by its extension.

    Raises:
        InvalidInput: naming the file and, where there is one, the line at fault.
    """
    path = Path(path)
    if not path.is_file():
        raise InvalidInput(f"there is no file {path}")
    if not path.stat().st_size:
        raise InvalidInput(f"{path} is empty")
    database = duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": ""})
    database.execute("SET enable_progress_bar = false")
    pattern = glob.escape(str(path.absolute()))
    emptied = 0
    try:
        match path.suffix.lower():
            case ".csv" | ".tsv" | ".txt" | ".gz":
                emptied = _load_csv(database, path, pattern)
            case ".parquet":
                database.execute(_READ_PARQUET, [pattern])
            case ".npy":
                _load_array(database, path)
            case _:
                raise InvalidInput(f"{path} must end in .csv, .tsv, .csv.gz, .parquet or .npy")
    except duckdb.Error as error:
        reason = str(error).splitlines()[0]
        if "sniffing" in reason:
            reason = "it is not CSV in UTF-8, with one kind of line ending and every quote closed"
        raise InvalidInput(f"{path} cannot be read: {reason}") from None
    return Table(str(path), database, emptied)


def _load_csv(database: duckdb.DuckDBPyConnection, path: Path, pattern: str) -> int:
    """Load all rows that hold something, and return how many others came before the last."""
    file = [pattern, "gzip" if path.suffix.lower() == ".gz" else "none"]
    database.execute(f"CREATE TABLE cells AS FROM {_CSV}", [*file, True])
    _refuse_bad_lines(database, path)
    # DuckDB would call a second label column label_1, and it would pass for a feature.
    header = database.execute(f"FROM {_CSV} LIMIT 1", [*file, False]).fetchone() or ()
    names = Counter(cell.strip().casefold() for cell in header if cell)
    if repeated := [name for name, count in names.items() if name and count > 1]:
        raise InvalidInput(
            f"{path} has two columns named {repeated[0]!r}. Its first line must name each once."
        )
    if _is_data(header):
        raise InvalidInput(
            f"{path} starts with a line of numbers. Its first line must name the columns."
        )
    if len(header) == 1:
        return 0  # a blank row is then an empty cell, and dropping it would renumber the rest
    blank = database.execute(_BLANK_ROWS).fetchnumpy()["rowid"]
    database.execute(f"DELETE FROM cells WHERE rowid IN ({_BLANK_ROWS})")
    last = database.execute("SELECT coalesce(max(rowid), 0) FROM cells").fetchall()[0][0]
    return int(np.count_nonzero(blank < last))


def _is_data(header: tuple[str | None, ...]) -> bool:
    """Return whether a first line holds only numbers, other than those of the columns."""
    cells = [cell.strip() for cell in header if cell]
    counting = [[str(first + n) for n in range(len(cells))] for first in (0, 1)]
    return cells not in counting and all(map(_NUMBER.fullmatch, cells))


def _refuse_bad_lines(database: duckdb.DuckDBPyConnection, path: Path) -> None:
    bad = database.execute(
        "SELECT line, error_type, error_message, csv_line FROM reject_errors "
        "WHERE NOT regexp_full_match(csv_line, '[\\s,;]*') ORDER BY line LIMIT 1"
    ).fetchall()
    for line, kind, message, text in bad:
        if "COLUMNS" in kind:
            header = [name for name, *_ in database.execute("DESCRIBE cells").fetchall()]
            message = (
                f"it has {'more' if 'MANY' in kind else 'fewer'} cells than the header, "
                f"{header!r:.200}. The first line must name the columns, with no title above it."
            )
        elif "ENCODING" in kind:
            message = "it is not UTF-8. Save the file as CSV UTF-8."
        raise InvalidInput(f"{path}, line {line} ({text.strip()!r:.80}): {message}")


def read_array(path: Path) -> NDArray[Any]:
    """Read a .npy file of any shape, or raise `InvalidInput`."""
    try:
        with path.open("rb") as file:
            return np.lib.format.read_array(file, allow_pickle=False)
    except (OSError, ValueError) as error:
        raise InvalidInput(f"{path} cannot be read: {error}") from None


def _load_array(database: duckdb.DuckDBPyConnection, path: Path) -> None:
    values = read_array(path)
    if values.ndim != 2 or not values.shape[1] or values.dtype.kind not in "biuf":
        raise InvalidInput(
            f"{path} must hold numbers with one row for each point, "
            f"not {values.dtype} in the shape {values.shape}"
        )
    single = values.dtype.kind == "f" and values.itemsize <= 4
    columns = np.ascontiguousarray(values.T, dtype=np.float32 if single else np.float64)
    database.register("cells", {str(position): column for position, column in enumerate(columns)})
