"""Writes a result file, atomically."""

import csv
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from oraclust.errors import InvalidInput
from oraclust.output import inert, replacing

_HEADER = ["id", "label", "origin"]


def check_destination(path: Path, label_column: str | None) -> None:
    """Raise `InvalidInput` unless `write_labels` could write `path` and destroy no true labels.

    A file with the oracle's `label_column` may be the very one that the oracle reads.
    """
    if path.suffix.lower() != ".csv" or path.is_dir():
        raise InvalidInput(f"the output must be a file that ends in .csv, not {path}")
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise InvalidInput(f"cannot write {path}: {path.parent} is not a writable folder")
    if label_column and path.exists():
        with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
            header = file.readline().strip()
            named = re.search(rf"(?i)(?<!\w){re.escape(label_column)}(?!\w)", header)
            if named and header != ",".join(_HEADER):
                raise InvalidInput(
                    f"the output would overwrite {path}, which has a column {label_column!r} and "
                    "is no earlier output. Choose another name, or delete that file."
                )


def write_labels(
    path: Path, ids: Sequence[str], labels: Sequence[object], origins: Iterable[str]
) -> None:
    """Write the columns id, label and origin as CSV. The file is replaced whole or not at all."""
    # Older releases of csv quote a carriage return only if lines end in one.
    ending = "\r\n" if "\r" in "".join([*ids, *map(str, set(labels))]) else "\n"
    with replacing(path) as file:
        writer = csv.writer(file, lineterminator=ending)
        writer.writerow(_HEADER)
        writer.writerows(zip(map(inert, ids), map(inert, labels), origins, strict=True))
