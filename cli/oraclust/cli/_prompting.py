"""Shows an item, and reads what the person says of it."""

import sys
from collections.abc import Mapping, Sequence
from enum import Enum
from shutil import get_terminal_size
from textwrap import fill

from oraclust.errors import InvalidInput, SourceFailed
from oraclust.wire import MAX_LABEL_BYTES

from ._terminal import printable


class Command(Enum):
    """What may be typed in the place of a label."""

    SKIP = "/skip"
    UNDO = "/undo"
    QUIT = "/quit"


class Stopped(SourceFailed):
    """The person chose to stop."""


def tell(text: str = "", end: str = "\n") -> None:
    """Print on stderr, since stdout has the result."""
    print("\n".join(map(printable, text.split("\n"))), end=end, file=sys.stderr, flush=True)


def prompt(heading: str, cells: Mapping[str, str], labels: Sequence[str]) -> str | Command:
    """Return a label or a command. The end of the input and Ctrl-C are `QUIT`."""
    tell(f"\n{heading}")
    for column, cell in cells.items():
        tell(f"  {column}: " + "\n    ".join(cell.splitlines()))
    numbered = _numbered(labels)
    menu = [f"[{number}]\0{label}" for number, label in numbered.items()] or labels
    hint = "Type a label" + (" or its number" if numbered else "") + ", or /skip, /undo or /quit."
    if menu:
        tell(fill("   ".join(menu), get_terminal_size().columns).replace("\0", " "))
    while True:
        tell(f"{hint}\n> ", end="")
        try:
            if not (line := sys.stdin and sys.stdin.buffer.readline()):
                raise EOFError
            return _read(line.decode(sys.stdin.encoding, "surrogateescape").strip(), labels)
        except (EOFError, KeyboardInterrupt):
            tell()
            return Command.QUIT
        except InvalidInput as error:
            hint = str(error)


def _numbered(labels: Sequence[str]) -> dict[str, str]:
    """Return the labels by their numbers, which they have only if none is a number itself."""
    if any(label.isdecimal() for label in labels):
        return {}
    return {str(number): label for number, label in enumerate(labels, 1)}


def _read(typed: str, labels: Sequence[str]) -> str | Command:
    if typed.startswith("/"):
        if len(meant := [c for c in Command if c.value.startswith(typed.lower())]) != 1:
            raise InvalidInput(f"Type /skip, /undo or /quit. For a label of that name: ={typed}")
        return meant[0]
    if typed.isdecimal() and (numbered := _numbered(labels)):
        if typed not in numbered:
            raise InvalidInput(f"No label has that number. For a label of that name: ={typed}")
        return numbered[typed]
    label = typed.removeprefix("=").strip()
    if not (label.isprintable() and 0 < len(label.encode()) <= MAX_LABEL_BYTES):
        raise InvalidInput(f"Type a label of up to {MAX_LABEL_BYTES} bytes, or /skip.")
    return next((known for known in labels if known.casefold() == label.casefold()), label)
