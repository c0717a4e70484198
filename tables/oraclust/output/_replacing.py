"""Writes a file atomically."""

import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from oraclust.errors import InvalidInput


def check_writable(path: Path, extensions: Sequence[str]) -> None:
    """Raise `InvalidInput` unless `path` has one of `extensions`, and can be written."""
    if path.suffix.lower() not in extensions or path.is_dir():
        raise InvalidInput(f"{path} must be a file that ends in {' or '.join(extensions)}")
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise InvalidInput(f"cannot write {path}: {path.parent} is not a writable folder")


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Yield the path of a new file, which takes the place of `path` if the block ends well."""
    draft = path.absolute().with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise InvalidInput(f"cannot write {path}: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """Like `drafting`, for text."""
    with drafting(path) as draft, draft.open("x", encoding="utf-8", newline="") as file:
        yield file
