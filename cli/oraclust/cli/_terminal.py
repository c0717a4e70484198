"""Lines and tables on stdout."""

import json
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice

_ROWS_MEASURED = 1000


def printable(value: object) -> str:
    """Return `value` as text in which nothing can steer a terminal."""
    text = str(value)
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    )


def say(value: object = "") -> None:
    """Print one line."""
    print(printable(value))


def report(document: Mapping[str, object], as_json: bool, *lines: str) -> None:
    """Print an outcome for a program, or for a person."""
    for line in [json.dumps(document, default=str)] if as_json else lines:
        say(line)


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], widths: Sequence[int] | None = None
) -> None:
    """Print aligned columns, as wide as the first rows need, so that any number can stream.

    With `widths`, each row is printed as soon as it comes.
    """
    lines = ([printable(cell) for cell in row] for row in chain([header], rows))
    first = [] if widths else list(islice(lines, _ROWS_MEASURED))
    widths = widths or [max(map(len, column)) for column in zip(*first, strict=True)]
    for line in chain(first, lines):
        print("  ".join(map(str.ljust, line, widths)).rstrip(), flush=not first)


def counted(number: int, one: str, many: str = "") -> str:
    """Return a number with its noun, as in "1 round" or "1,200 queries"."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"
