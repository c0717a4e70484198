"""Writes the cells of a CSV file so that no spreadsheet runs one as a formula."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

# A formula starts with = + - or @, but a bare sign, number or word is harmless. Text that looks
# like an escaped formula is escaped too, so that the escape can be undone.
_FORMULA = re.compile(r"'*([=\t\r]|[-+@](?!([\w.]*|[\d.,]+|[\d.,]+[eE][-+]\d+)\Z))")
_QUOTED = re.compile(r'[,"\r\n]')
_SUSPECT = re.compile(r"\0['=+\-@\t]")


def csv_cells(values: Sequence[Any]) -> Sequence[str]:
    """Return `values` as cells: quoted if need be, and after an apostrophe if they would run."""
    with suppress(TypeError):  # most columns are plain text, which one look at them all can tell
        if not (_QUOTED.search(text := "\0" + "\0".join(values)) or _SUSPECT.search(text)):
            return values
    return list(map(_cell, values))


@lru_cache(maxsize=2**12, typed=True)
def _cell(value: object) -> str:
    text = "" if value is None else str(value)
    text = f"'{text}" if _FORMULA.match(text) else text
    return '"' + text.replace('"', '""') + '"' if _QUOTED.search(text) else text


def original(cell: str) -> str:
    """Undo the apostrophe of `csv_cells`."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
