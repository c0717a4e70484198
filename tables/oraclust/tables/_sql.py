"""The embedded database that holds a file, and the pieces of SQL that name its cells."""

import glob
from pathlib import Path
from typing import TypeAlias

import duckdb

Database: TypeAlias = duckdb.DuckDBPyConnection


def new_database() -> Database:
    """Return an empty one, which downloads nothing and spills nothing to disk."""
    database = duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": ""})
    database.execute("SET enable_progress_bar = false")
    return database


def exactly(path: Path) -> str:
    """Return a pattern that matches this file alone."""
    return glob.escape(str(path.absolute()))


def quoted(column: str) -> str:
    """Return a column's name as an identifier."""
    return '"' + column.replace('"', '""') + '"'


def literal(text: str) -> str:
    """Return text as a constant. With a bound parameter, DuckDB would import pandas."""
    return "'" + text.replace("'", "''") + "'"


def as_text(column: str) -> str:
    """Return a column's cells as trimmed text, and NULL if empty."""
    return f"nullif(trim({quoted(column)}::VARCHAR), '')"
