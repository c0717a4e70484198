"""The log as a file: JSON Lines or CSV, by its extension, with each field of each entry."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

from oraclust.errors import AuditBroken, InvalidInput
from oraclust.output import csv_cells, replacing

from ._entry import Entry
from ._reading import csv_rows, opened

_TYPES: list[type] = list(Entry.__annotations__.values())


def write_export(path: str | PathLike[str], entries: Iterable[Entry]) -> int:
    """Write `entries`, whole or not at all, and return their number."""
    count, as_csv = 0, _is_csv(path)
    with replacing(Path(path)) as file:
        if as_csv:
            file.write(",".join(Entry._fields) + "\n")
        for entry in entries:
            count += 1
            file.write(
                (",".join(csv_cells(entry)) if as_csv else json.dumps(entry._asdict())) + "\n"
            )
    return count


def read_export(path: str | PathLike[str]) -> Iterator[Entry]:
    """Yield the entries of an export. One that cannot be read raises `AuditBroken`."""
    as_csv = _is_csv(path)
    with opened(path) as file:
        records: Iterator[Any] = csv_rows(file) if as_csv else filter(str.strip, file)
        if as_csv and next(records, None) != list(Entry._fields):
            raise InvalidInput(f"{path} is no export: its header must be {','.join(Entry._fields)}")
        for number, record in enumerate(records, start=1):
            if (entry := _parsed(record)) is None:
                raise AuditBroken(f"entry {number} cannot be read from {path}")
            yield entry


def _parsed(record: str | list[str]) -> Entry | None:
    with suppress(ValueError, TypeError, RecursionError):
        if isinstance(record, list):
            return Entry._make(kind(cell) for kind, cell in zip(_TYPES, record, strict=True))
        if list(map(type, entry := Entry(**json.loads(record)))) == _TYPES:
            return entry
    return None


def _is_csv(path: str | PathLike[str]) -> bool:
    if (suffix := Path(path).suffix.lower()) not in (".jsonl", ".csv"):
        raise InvalidInput(f"an export's name must end in .jsonl or .csv, not be {path}")
    return suffix == ".csv"
