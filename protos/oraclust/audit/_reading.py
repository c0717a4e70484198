"""Opens the files that an auditor is given."""

import csv
import json
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TextIO

from oraclust.errors import InvalidInput
from oraclust.output import original


@contextmanager
def opened(path: str | PathLike[str]) -> Iterator[TextIO]:
    """Yield a text file. Failing to read or parse it raises `InvalidInput`."""
    try:
        with Path(path).open(encoding="utf-8-sig", newline="") as file:
            yield file
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from None
    except (UnicodeError, csv.Error, json.JSONDecodeError, RecursionError) as error:
        raise InvalidInput(f"cannot read {path}: {error}") from None


def csv_rows(file: TextIO) -> Iterator[list[str]]:
    """Yield the rows of a CSV file that oraclust wrote, with each cell exactly as it was."""
    csv.field_size_limit(2**31 - 1)
    return (list(map(original, row)) for row in csv.reader(file) if row)
