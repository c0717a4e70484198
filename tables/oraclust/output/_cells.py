"""Keeps a spreadsheet from running a cell of a CSV file as a formula."""

import re

# A formula starts with = + - or @, but a bare sign, number or word is harmless. Text that looks
# like an escaped formula is escaped too, so that the escape can be undone.
_FORMULA = re.compile(r"'*([=\t\r]|[-+@](?!([\w.]*|[\d.,]+|[\d.,]+[eE][-+]\d+)\Z))")


def inert(cell: object) -> object:
    """Return `cell`, after an apostrophe if it would run."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def original(cell: str) -> str:
    """Undo `inert`."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
