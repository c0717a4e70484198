"""Chooses a file's reader by its extension."""

import csv
import gzip
import re
import zlib
from os import PathLike
from pathlib import Path

import duckdb

from oraclust.errors import InvalidInput

from ._arrays import load_array, load_arrays
from ._sql import Database, exactly, literal, new_database
from ._table import Table
from ._text import load_text
from ._workbooks import sheet_as_text

_WORKBOOK = re.compile(r"(?i)(.*\.(?:xlsx|xlsm|xls|ods))(?:#(.+))?")
_EXTENSIONS = ".csv, .tsv, .csv.gz, .xlsx, .parquet, .jsonl, .npy or .npz"


def read_table(path: str | PathLike[str]) -> Table:
    """Read a whole file. A workbook's path may end in "#" and the name of a sheet.

    Raises:
        InvalidInput: naming the file and, where there is one, the line at fault.
    """
    workbook = _WORKBOOK.fullmatch(str(path))
    file = Path(workbook[1] if workbook else path)
    if not file.is_file():
        raise InvalidInput(f"there is no file {file}")
    if not file.stat().st_size:
        raise InvalidInput(f"{file} is empty")
    database = new_database()
    try:
        if workbook:
            emptied = load_text(database, str(path), sheet_as_text(file, workbook[2] or ""), ",")
        else:
            emptied = _load(database, file)
    except UnicodeError:
        raise InvalidInput(f"{file} is not UTF-8. Save it as CSV UTF-8.") from None
    except (duckdb.Error, csv.Error, OSError, EOFError, zlib.error) as error:
        raise InvalidInput(f"{file} cannot be read: {str(error).splitlines()[0]}") from None
    return Table(str(path), database, emptied)


def _load(database: Database, path: Path) -> int:
    name = path.name.lower()
    match Path(name.removesuffix(".gz")).suffix:
        case ".csv" | ".tsv" | ".txt":
            opener = gzip.open if name.endswith(".gz") else open
            with opener(path, "rt", encoding="utf-8-sig") as file:
                return load_text(database, str(path), file)
        case ".parquet":
            reader = f"read_parquet({literal(exactly(path))}, hive_partitioning = false)"
            database.execute(f"CREATE TABLE cells AS FROM {reader}")
        case ".jsonl" | ".ndjson":
            _load_json(database, path)
        case ".npy":
            load_array(database, path)
        case ".npz":
            load_arrays(database, path)
        case _:
            raise InvalidInput(f"{path} must end in {_EXTENSIONS}")
    return 0


def _load_json(database: Database, path: Path) -> None:
    """Strings stay text, though DuckDB would make dates of some."""
    reader = f"""read_json(
        {literal(exactly(path))}, format = 'newline_delimited', records = true,
        hive_partitioning = false, sample_size = -1, map_inference_threshold = -1,
        field_appearance_threshold = 0"""
    kept = r"(BIGINT|DOUBLE)(\[\])?|BOOLEAN"
    try:
        described = database.execute(f"DESCRIBE FROM {reader})").fetchall()
    except duckdb.Error as error:
        place = "".join(re.findall(r" in line \d+", str(error))[:1])
        raise InvalidInput(
            f"{path} cannot be read{place}: it must have one JSON object on each line"
        ) from None
    types = ", ".join(
        f"{literal(name)}: '{kind if re.fullmatch(kept, kind) else 'VARCHAR'}'"
        for name, kind, *_ in described
    )
    database.execute(f"CREATE TABLE cells AS FROM {reader}, columns = {{{types}}})")
