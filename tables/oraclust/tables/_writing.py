"""Writes a result file, atomically."""

import csv
import os
import re
import secrets
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from oraclust.errors import InvalidInput

# A spreadsheet runs a cell that starts with = + - or @. A bare sign, number or word is harmless.
_FORMULA = re.compile(r"[=\t\r]|[-+@](?!([\w.]*|[\d.]+[eE][-+]\d+)\Z)")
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
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    # Older releases of csv quote a carriage return only if lines end in one.
    ending = "\r\n" if "\r" in "".join([*ids, *map(str, set(labels))]) else "\n"
    try:
        with draft.open("x", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator=ending)
            writer.writerow(_HEADER)
            writer.writerows(zip(map(_inert, ids), map(_inert, labels), origins, strict=True))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise InvalidInput(f"cannot write {path}: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
